package io.ringstream.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;

/**
 * A loopback port that refuses connections until {@link #close}. It is the local port of an idle connection, so no
 * other socket can bind it and nothing listens on it. A socket that is only bound does not work: macOS drops connection
 * attempts to it instead of refusing them.
 */
final class ClosedPort implements AutoCloseable {
    private static final int PROBE_TIMEOUT_MILLIS = 100;

    private final Socket clientSocket = new Socket();
    private final Socket acceptedSocket;

    ClosedPort() {
        InetSocketAddress ephemeralAddress = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        try (ServerSocket listener = new ServerSocket()) {
            listener.bind(ephemeralAddress);
            clientSocket.bind(ephemeralAddress);
            clientSocket.connect(listener.getLocalSocketAddress());
            acceptedSocket = listener.accept();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Attempts one connection. A timeout is not a refusal: it indicates a paused server whose accept backlog is full.
     */
    static boolean refusesConnections(InetSocketAddress destination) {
        try (Socket probe = new Socket()) {
            probe.connect(destination, PROBE_TIMEOUT_MILLIS);
            return false;
        } catch (IOException e) {
            return e instanceof ConnectException;
        }
    }

    InetSocketAddress getAddress() {
        return (InetSocketAddress) clientSocket.getLocalSocketAddress();
    }

    @Override
    public void close() {
        try {
            clientSocket.close();
            acceptedSocket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
