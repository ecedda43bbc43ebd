package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import rimeid.Generator;
import rimeid.Layout;

/** Three instances of the Spring Boot jar, on the server that {@code .ci/with-postgres} has started. */
class OutageIT {
    private static final Layout LAYOUT = Layout.of("default");

    private final HttpClient http = HttpClient.newHttpClient();
    private final List<Instance> instances = new ArrayList<>();
    private final Set<Long> ids = new HashSet<>();
    private long last = Long.MAX_VALUE;

    private record Instance(Process process, Path file) {
        String log() throws Exception {
            return Files.readString(file);
        }

        URI at(String path) throws Exception {
            var port = Pattern.compile("started on port (\\d+)").matcher(log());
            assertTrue(port.find());
            return URI.create("http://127.0.0.1:" + port.group(1) + path);
        }
    }

    @Test
    @Timeout(300)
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
            for (Instance instance : instances) {
                until(() -> instance.log().contains("Started Shop") || !instance.process.isAlive());
                assertTrue(instance.process.isAlive(), instance.log());
            }
            buyFromEach();

            proxy.setUp(false);
            Instant end = Instant.now().plusSeconds(5);
            until(() -> buyFromEach().isAfter(end));
            for (Instance instance : instances) {
                until(() -> health(instance).contains("\"problem\""));
                until(() -> Pattern.compile("WARN.* rimeid .*event=renewal_failed")
                        .matcher(instance.log())
                        .find());
            }

            proxy.setUp(true);
            for (Instance instance : instances) {
                until(() -> !health(instance).contains("\"problem\""));
            }
            buyFromEach();
            var rows = sql.executeQuery("SELECT array_agg(id) FROM purchase");
            rows.next();
            assertEquals(ids, Set.of((Long[]) rows.getArray(1).getArray()));

            for (Instance instance : instances) {
                instance.process.destroy();
                instance.process.waitFor();
            }
        }
        // Each was reserved for ten minutes, so only a release has freed it.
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
                "--rimeid.grace=10m");
        command.environment().put("RIMEID_STORE", store);
        instances.add(new Instance(
                command.redirectErrorStream(true).redirectOutput(log.toFile()).start(), log));
    }

    /** Gives the time in the last ID. An ID and a foreign key must both come as strings. */
    private Instant buyFromEach() throws Exception {
        for (Instance instance : instances) {
            String follows = "\"followsId\":\"" + last + "\"";
            String answer = send(HttpRequest.newBuilder(instance.at("/purchases"))
                    .header("Content-Type", "application/json")
                    .POST(HttpRequest.BodyPublishers.ofString("{" + follows + "}")));
            var id = Pattern.compile("\"id\":\"(\\d+)\"").matcher(answer);
            assertTrue(id.find() && answer.contains(follows), answer);
            last = Long.parseLong(id.group(1));
            assertTrue(ids.add(last));
        }
        return LAYOUT.decode(last).time();
    }

    /** The status must be up. */
    private String health(Instance instance) throws Exception {
        return send(HttpRequest.newBuilder(instance.at("/actuator/health/rimeid")));
    }

    private String send(HttpRequest.Builder request) throws Exception {
        var response = http.send(request.build(), BodyHandlers.ofString());
        assertEquals(200, response.statusCode(), response.body());
        return response.body();
    }

    private static void until(Callable<Boolean> holds) throws Exception {
        while (!holds.call()) {
            Thread.sleep(20);
        }
    }
}
