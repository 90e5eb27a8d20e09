package io.ringstream.testkit;

import java.io.IOException;
import java.net.BindException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A loopback TCP port that stays reserved while nothing listens on it.
 *
 * <p>The port range is below the ephemeral ports of Linux and macOS, so no outgoing connection uses it. A UDP socket
 * with the same port number is the lock against other JVMs: it needs no file, and is released when its process exits.
 */
final class ReservedPort implements AutoCloseable {
    static final String HOST = "127.0.0.1";
    private static final int FIRST_PORT = 20_000;
    private static final int PORT_COUNT = 10_000;

    private final DatagramSocket lock;
    private final InetSocketAddress address;

    private ReservedPort(InetSocketAddress address) throws IOException {
        this.address = address;
        this.lock = new DatagramSocket(address);
        try {
            new ServerSocket(address.getPort(), 1, address.getAddress()).close();
        } catch (IOException e) {
            lock.close();
            throw e;
        }
    }

    static ReservedPort reserve() throws IOException {
        return reserveFrom(FIRST_PORT + ThreadLocalRandom.current().nextInt(PORT_COUNT));
    }

    static ReservedPort reserveFrom(int preferredPort) throws IOException {
        BindException lastFailure = null;
        for (int i = 0; i < PORT_COUNT; i++) {
            try {
                return new ReservedPort(new InetSocketAddress(
                        InetAddress.getAllByName(HOST)[0], FIRST_PORT + (preferredPort - FIRST_PORT + i) % PORT_COUNT));
            } catch (BindException e) {
                lastFailure = e;
            }
        }
        throw new IOException(
                "No loopback port is free from " + FIRST_PORT + " to " + (FIRST_PORT + PORT_COUNT - 1), lastFailure);
    }

    InetSocketAddress getAddress() {
        return address;
    }

    @Override
    public void close() {
        lock.close();
    }
}
