package io.ringstream.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;

/** A {@link RedisServer} with an additional TLS port. The plaintext port stays open for the test's own commands. */
public final class TlsServer implements AutoCloseable {
    private final ReservedPort port;
    private final RedisServer server;

    private TlsServer(ReservedPort port, RedisServer server) {
        this.port = port;
        this.server = server;
    }

    /**
     * Starts a server that requires a client certificate, unless {@code options} has {@code "--tls-auth-clients",
     * "no"}.
     *
     * @param identity the server's certificate and private key
     * @param clientAuthority the issuer of the client certificates that the server trusts
     * @param options one command-line argument per element, such as {@code "--maxmemory", "8mb"}
     * @return the running server
     * @throws IllegalArgumentException if {@link RedisServer.Builder#options} rejects {@code options}
     * @throws IllegalStateException if no executable is found, or the server exits during startup or does not reply
     *     within 60 s
     * @throws UncheckedIOException if no port is free or the process cannot be started
     */
    public static TlsServer start(
            CertificateAuthority.Issued identity, CertificateAuthority clientAuthority, String... options) {
        ReservedPort port;
        try {
            port = ReservedPort.reserve();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        try {
            return new TlsServer(
                    port,
                    RedisServer.builder()
                            .options(
                                    "--tls-port",
                                    Integer.toString(port.getAddress().getPort()))
                            .options("--tls-cert-file", identity.certificate().toString())
                            .options("--tls-key-file", identity.key().toString())
                            .options(
                                    "--tls-ca-cert-file",
                                    clientAuthority.certificate().toString())
                            .options(options)
                            .start());
        } catch (RuntimeException e) {
            port.close();
            throw e;
        }
    }

    /**
     * Returns the TLS port.
     *
     * @return the TCP port, which does not change on a restart
     */
    public int port() {
        return port.getAddress().getPort();
    }

    /**
     * Returns the URI of the TLS port.
     *
     * @return {@code rediss://localhost:port}
     */
    public String uri() {
        return "rediss://localhost:" + port();
    }

    /**
     * Returns the underlying server.
     *
     * @return the server, whose address and commands use the plaintext port
     */
    public RedisServer server() {
        return server;
    }

    /** Closes the server and releases the TLS port. */
    @Override
    public void close() {
        try (port) {
            server.close();
        }
    }
}
