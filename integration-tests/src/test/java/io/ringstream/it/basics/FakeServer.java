package io.ringstream.it.basics;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;

/** A loopback server that sends a fixed response to every request. */
final class FakeServer implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 16, InetAddress.getLoopbackAddress());

    FakeServer(String response) throws IOException {
        new Thread(() -> serve(response.getBytes(UTF_8)), "fake-server").start();
    }

    /** Creates a server that responds with the INFO reply of Redis {@code version}. */
    static FakeServer ofVersion(String version) throws IOException {
        String info = "# Server\r\nredis_version:" + version + "\r\nredis_mode:standalone\r\nrun_id:0123abcd\r\n";
        return new FakeServer("$" + info.length() + "\r\n" + info + "\r\n");
    }

    String address() {
        return "127.0.0.1:" + listener.getLocalPort();
    }

    private void serve(byte[] response) {
        while (!listener.isClosed()) {
            try (Socket client = listener.accept()) {
                while (client.getInputStream().read(new byte[4096]) > 0) {
                    client.getOutputStream().write(response);
                }
            } catch (IOException _) {
                // Either the client or this server has closed.
            }
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }
}
