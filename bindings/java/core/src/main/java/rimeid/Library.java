package rimeid;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Loads the native library out of the jar. */
final class Library {
    private Library() {}

    /** The JVM lets one class loader have a file, so each loads a copy under a new name. */
    static void load() {
        // BuildNative.java names it in the same way.
        String system = System.getProperty("os.name").split(" ")[0] + "-" + System.getProperty("os.arch");
        String name = System.mapLibraryName("rimeid_java");
        Path folder = Path.of(System.getProperty("rimeid.tmpdir", System.getProperty("java.io.tmpdir")));
        try (InputStream library = Library.class.getResourceAsStream("native/" + system + "/" + name)) {
            if (library == null) {
                throw new IOException("this jar was built on another system than " + system);
            }
            Path copy = Files.createTempFile(folder, "rimeid", name);
            try {
                // Written in place, so that the file stays this user's alone.
                try (OutputStream out = Files.newOutputStream(copy)) {
                    library.transferTo(out);
                }
                System.load(copy.toAbsolutePath().toString());
            } finally {
                if (!copy.toFile().delete()) {
                    copy.toFile().deleteOnExit();
                }
            }
        } catch (IOException | UnsatisfiedLinkError cause) {
            String message = "rimeid could not load its native library through " + folder
                    + " (-Drimeid.tmpdir names another folder, which must allow writing and running): " + cause;
            throw (UnsatisfiedLinkError) new UnsatisfiedLinkError(message).initCause(cause);
        }
    }
}
