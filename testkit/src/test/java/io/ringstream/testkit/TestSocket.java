package io.ringstream.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;

/** One end of a TCP connection, with assertions on the received bytes. */
record TestSocket(Socket socket) implements AutoCloseable {
    static final int READ_TIMEOUT_MILLIS = 20_000;
    static final int NO_DATA_TIMEOUT_MILLIS = 80;

    TestSocket(InetSocketAddress address) throws IOException {
        this(new Socket(address.getAddress(), address.getPort()));
    }

    void send(String text) throws IOException {
        socket.setTcpNoDelay(true);
        socket.getOutputStream().write(text.getBytes(UTF_8));
    }

    byte[] read(int length) throws IOException {
        socket.setSoTimeout(READ_TIMEOUT_MILLIS);
        return socket.getInputStream().readNBytes(length);
    }

    void assertReceives(String text) throws IOException {
        assertEquals(text, new String(read(text.length()), UTF_8));
    }

    void assertEndOfStream() throws IOException {
        assertEquals(0, read(1).length);
    }

    void assertNoData() throws IOException {
        socket.setSoTimeout(NO_DATA_TIMEOUT_MILLIS);
        assertThrows(SocketTimeoutException.class, () -> socket.getInputStream().read());
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
