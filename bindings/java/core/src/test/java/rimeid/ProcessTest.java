package rimeid;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(120)
class ProcessTest {
    @TempDir
    Path store;

    /** Prints a line, and then does what its argument says. It closes nothing. */
    static final class Program {
        public static void main(String[] args) throws Exception {
            var ids = Generator.getDefault();
            Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println(ids.nextId())));
            System.out.println(ids.nextId());
            switch (args[0]) {
                case "exit" -> System.exit(3);
                case "throw" -> throw new IllegalStateException();
                case "wait" -> System.in.read();
                case "draw" -> {
                    System.in.read();
                    for (long id : ids.take(20_000)) {
                        System.out.println(id);
                    }
                }
                default -> {}
            }
        }
    }

    private static Process start(String task, Map<String, String> variables) throws Exception {
        var command = new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java",
                "-cp",
                "target/classes:target/test-classes",
                Program.class.getName(),
                task);
        command.environment().putAll(variables);
        Process process = command.start();
        assertTrue(process.inputReader().readLine().matches("\\d+"));
        return process;
    }

    private Process startOnTheStore(String task) throws Exception {
        return start(task, Map.of("RIMEID_STORE", store.toString(), "RIMEID_NODE", "3", "RIMEID_WINDOW", "5m"));
    }

    private void reopen() {
        Generator.builder().store(store.toString()).node(3).open().close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"return", "exit", "throw", "wait"})
    void theLeaseIsGivenBackAfterTheShutdownHooks(String end) throws Exception {
        Process process = startOnTheStore(end);
        if (end.equals("wait")) {
            process.toHandle().destroy();
        }
        assertEquals(1, process.inputReader().lines().count());
        process.waitFor();
        reopen();
    }

    @Test
    void aKilledProcessKeepsItsNodeId() throws Exception {
        startOnTheStore("wait").destroyForcibly().waitFor();
        assertThrows(RimeidException.NodeUnavailable.class, this::reopen);
    }

    @Test
    void processesShareANodeId() throws Exception {
        var processes = new ArrayList<Process>();
        for (int n = 0; n < 3; n++) {
            processes.add(start("draw", Map.of("RIMEID_NODE", "9", "RIMEID_LAYOUT", "js53")));
        }
        for (Process process : processes) {
            process.getOutputStream().close();
        }
        assertEquals(
                3 * 20_001,
                processes.stream()
                        .flatMap(process -> process.inputReader().lines())
                        .distinct()
                        .count());
    }
}
