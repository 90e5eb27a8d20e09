package io.ringstream.membership;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.function.Supplier;

/** A minimal endpoint, which sends one byte on each accepted connection. */
final class StubEndpoint implements AutoCloseable {
    private final ServerSocket server;

    StubEndpoint() {
        try {
            server = new ServerSocket(0, 100, InetAddress.getLoopbackAddress());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Thread thread = new Thread(this::serve, "stub-endpoint");
        thread.setDaemon(true);
        thread.start();
    }

    static Probe.Result probe(Supplier<InetSocketAddress> address) {
        try (Socket socket = new Socket()) {
            socket.setSoTimeout(2000);
            socket.connect(address.get(), 2000);
            return socket.getInputStream().read() < 0 ? Probe.Result.FAILED : Probe.Result.REACHED;
        } catch (ConnectException e) {
            return Probe.Result.REFUSED;
        } catch (IOException e) {
            return Probe.Result.FAILED;
        }
    }

    InetSocketAddress getAddress() {
        return (InetSocketAddress) server.getLocalSocketAddress();
    }

    private void serve() {
        while (!server.isClosed()) {
            try (Socket client = server.accept()) {
                client.getOutputStream().write(1);
            } catch (IOException e) {
                // The client disconnected, or the server socket was closed.
            }
        }
    }

    @Override
    public void close() throws IOException {
        server.close();
    }
}
