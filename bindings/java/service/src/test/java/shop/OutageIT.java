package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import rimeid.Generator;
import rimeid.Layout;

/** Three instances of the Spring Boot jar, on the server that {@code .ci/with-postgres} has started. */
class OutageIT {
    private static final Layout LAYOUT = Layout.of("default");
    /** For each wait by itself. An instance needs some 20 s of CPU to start, which is minutes on a loaded machine. */
    private static final Duration LIMIT = Duration.ofMinutes(10);

    private final HttpClient http = HttpClient.newHttpClient();
    private final List<Instance> instances = new ArrayList<>();
    private final Set<Long> ids = new HashSet<>();
    private long last = Long.MAX_VALUE;

    private interface Condition {
        boolean holds(Instance instance) throws Exception;
    }

    private record Instance(Process process, Path file) {
        String log() throws Exception {
            return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
        }

        URI at(String path) throws Exception {
            var port = Pattern.compile("started on port (\\d+)").matcher(log());
            assertTrue(port.find());
            return URI.create("http://127.0.0.1:" + port.group(1) + path);
        }
    }

    @Test
    void noRequestFailsAndNoIdRepeatsThroughAnOutageOfTheStore(@TempDir Path folder) throws Exception {
        String store = System.getenv("POSTGRES_URL");
        int port = URI.create(store).getPort();
        String database = "jdbc:postgresql://127.0.0.1:" + port + "/postgres?user=postgres";
        try (var proxy = new Proxy(port);
                var connection = DriverManager.getConnection(database);
                var sql = connection.createStatement()) {
            sql.execute("CREATE TABLE purchase (id bigint PRIMARY KEY, follows_id bigint)");
            for (int n = 0; n < 3; n++) {
                start(folder.resolve(n + ".log"), database, store.replace(":" + port, ":" + proxy.port()));
            }
            untilEach("started", instance -> instance.log().contains("Started Shop"));
            buyFromEach();

            proxy.setUp(false);
            Instant end = Instant.now().plusSeconds(5);
            untilEach("went on past its window", instance -> buyFrom(instance).isAfter(end));
            untilEach("showed a problem", instance -> health(instance).contains("\"problem\""));
            var warning = Pattern.compile("WARN.* rimeid .*event=renewal_failed");
            untilEach("warned", instance -> warning.matcher(instance.log()).find());

            proxy.setUp(true);
            untilEach("recovered", instance -> !health(instance).contains("\"problem\""));
            buyFromEach();
            var rows = sql.executeQuery("SELECT array_agg(id) FROM purchase");
            rows.next();
            assertEquals(ids, Set.of((Long[]) rows.getArray(1).getArray()));

            instances.forEach(instance -> instance.process.destroy());
            untilEach("stopped", instance -> !instance.process.isAlive());
        }
        // Each was reserved for half an hour, so only a release has freed it.
        var nodes = ids.stream().map(id -> LAYOUT.decode(id).node()).distinct().toList();
        assertEquals(3, nodes.size());
        nodes.forEach(node -> Generator.builder().store(store).node(node).open().close());
    }

    @AfterEach
    void stop() {
        instances.forEach(instance -> instance.process.destroyForcibly());
    }

    private void start(Path log, String database, String store) throws Exception {
        var command = new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-jar",
                "target/service-boot.jar",
                "--server.address=127.0.0.1",
                "--server.port=0",
                "--spring.datasource.url=" + database,
                "--rimeid.window=1s",
                // The default is 1.5 windows, which one slow request would use up.
                "--rimeid.patience=5m",
                "--rimeid.grace=30m");
        command.environment().put("RIMEID_STORE", store);
        instances.add(new Instance(
                command.redirectErrorStream(true).redirectOutput(log.toFile()).start(), log));
    }

    private void buyFromEach() throws Exception {
        for (Instance instance : instances) {
            buyFrom(instance);
        }
    }

    /** Gives the time in the new ID. An ID and a foreign key must both come as strings. */
    private Instant buyFrom(Instance instance) throws Exception {
        String follows = "\"followsId\":\"" + last + "\"";
        String answer = send(HttpRequest.newBuilder(instance.at("/purchases"))
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString("{" + follows + "}")));
        var id = Pattern.compile("\"id\":\"(\\d+)\"").matcher(answer);
        assertTrue(id.find() && answer.contains(follows), answer);
        last = Long.parseLong(id.group(1));
        assertTrue(ids.add(last));
        return LAYOUT.decode(last).time();
    }

    /** The status must be up. */
    private String health(Instance instance) throws Exception {
        return send(HttpRequest.newBuilder(instance.at("/actuator/health/readiness")));
    }

    private String send(HttpRequest.Builder request) throws Exception {
        var response = http.send(request.timeout(LIMIT).build(), BodyHandlers.ofString());
        assertEquals(200, response.statusCode(), response.body());
        return response.body();
    }

    /** Asks the instances in turn, so that all of them have requests meanwhile. */
    private void untilEach(String what, Condition condition) throws Exception {
        Instant deadline = Instant.now().plus(LIMIT);
        var waiting = new ArrayList<>(instances);
        while (!waiting.isEmpty()) {
            Instance instance = waiting.remove(0);
            boolean wasAlive = instance.process.isAlive();
            if (!condition.holds(instance)) {
                if (!wasAlive || Instant.now().isAfter(deadline)) {
                    fail("an instance never " + what + ":\n" + instance.log());
                }
                waiting.add(instance);
                Thread.sleep(50);
            }
        }
    }
}
