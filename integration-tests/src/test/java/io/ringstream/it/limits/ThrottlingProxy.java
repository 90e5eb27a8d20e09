package io.ringstream.it.limits;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A TCP proxy on loopback that limits the rate of each connection, in both directions. */
final class ThrottlingProxy implements AutoCloseable {
    private static final int CHUNK_BYTES = 16 << 10;

    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();
    private final int bytesPerSecond;

    ThrottlingProxy(InetSocketAddress server, int bytesPerSecond) throws IOException {
        this.bytesPerSecond = bytesPerSecond;
        Thread.startVirtualThread(() -> acceptConnections(server));
    }

    InetSocketAddress getAddress() {
        return new InetSocketAddress(listener.getInetAddress(), listener.getLocalPort());
    }

    private void acceptConnections(InetSocketAddress server) {
        try {
            while (!listener.isClosed()) {
                Socket client = listener.accept();
                sockets.add(client);
                var upstream = new Socket(server.getAddress(), server.getPort());
                sockets.add(upstream);
                Thread.startVirtualThread(() -> forwardBytes(client, upstream));
                Thread.startVirtualThread(() -> forwardBytes(upstream, client));
            }
        } catch (IOException closed) {
            // The proxy or its server has been closed.
        }
    }

    private void forwardBytes(Socket source, Socket sink) {
        byte[] chunk = new byte[CHUNK_BYTES];
        try (source;
                sink) {
            sink.setTcpNoDelay(true);
            for (int count; (count = source.getInputStream().read(chunk)) > 0; ) {
                sink.getOutputStream().write(chunk, 0, count);
                Thread.sleep(Duration.ofSeconds(count).dividedBy(bytesPerSecond));
            }
        } catch (IOException | InterruptedException closed) {
            // Closing both sockets propagates the end of the stream.
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket socket : sockets) {
            socket.close();
        }
    }
}
