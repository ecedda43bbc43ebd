package shop;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;

/** The way to a server on loopback, which a test can cut. */
final class Proxy implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final List<Socket> sockets = new ArrayList<>();
    private boolean isUp = true;

    private interface Work {
        void run() throws IOException;
    }

    Proxy(int target) throws IOException {
        start(() -> {
            while (true) {
                connect(listener.accept(), target);
            }
        });
    }

    int port() {
        return listener.getLocalPort();
    }

    synchronized void setUp(boolean up) throws IOException {
        isUp = up;
        while (!up && !sockets.isEmpty()) {
            sockets.remove(0).close();
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
        setUp(false);
    }

    private synchronized void connect(Socket client, int target) throws IOException {
        if (!isUp) {
            client.close();
            return;
        }
        Socket server = new Socket(InetAddress.getLoopbackAddress(), target);
        sockets.addAll(List.of(client, server));
        start(() -> forward(client, server));
        start(() -> forward(server, client));
    }

    /** Passes a close on too, or each request that timed out would keep one of the server's connections. */
    private static void forward(Socket from, Socket to) throws IOException {
        try (to) {
            from.getInputStream().transferTo(to.getOutputStream());
        }
    }

    private static void start(Work work) {
        Thread thread = new Thread(() -> {
            try {
                work.run();
            } catch (IOException closed) {
                // That is how each of these threads ends.
            }
        });
        thread.setDaemon(true);
        thread.start();
    }
}
