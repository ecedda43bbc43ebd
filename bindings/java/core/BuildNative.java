import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Builds the crate and puts its library among the classes. Maven gives their folder, and cargo's arguments. The
 * variable PREBUILT names a folder that has the library already.
 */
class BuildNative {
    public static void main(String[] args) throws Exception {
        String name = System.mapLibraryName("rimeid_java");
        String prebuilt = System.getenv().getOrDefault("PREBUILT", "");
        Path library = prebuilt.isEmpty() ? compile(name, args[1]) : Path.of(prebuilt, name);
        // Library.java names it in the same way.
        String system = System.getProperty("os.name").split(" ")[0] + "-" + System.getProperty("os.arch");
        Path folder = Files.createDirectories(Path.of(args[0], "rimeid", "native", system));
        Files.copy(library, folder.resolve(name), StandardCopyOption.REPLACE_EXISTING);
    }

    private static Path compile(String name, String arguments) throws Exception {
        var command = new ArrayList<>(List.of("cargo", "build", "--locked", "-p", "rimeid-java"));
        command.add("--message-format=json-render-diagnostics");
        command.addAll(List.of(arguments.trim().split(" +")));
        Process cargo = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        String messages = new String(cargo.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        var built = Pattern.compile("\"([^\"]*" + Pattern.quote(name) + ")\"").matcher(messages);
        if (cargo.waitFor() != 0 || !built.find()) {
            throw new IllegalStateException("cargo did not build " + name);
        }
        return Path.of(built.group(1));
    }
}
