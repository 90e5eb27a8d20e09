package io.ringstream.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Starts the servers of one deployment, and owns them and their additional ports. Thread-safe. */
final class ServerFactory implements AutoCloseable {
    record TlsFiles(Path certificate, Path key, Path authorityCertificate) {}

    private final Path binary;
    private final List<String> options;
    private final @Nullable String password;
    private final @Nullable TlsFiles tlsFiles;
    private final Map<RedisServer, Integer> announcedPorts = new LinkedHashMap<>();
    private final List<ReservedPort> reservedPorts = new ArrayList<>();
    private boolean closed;

    ServerFactory(Path binary, List<String> options, @Nullable String password, @Nullable TlsFiles tlsFiles) {
        this.binary = binary;
        this.options = List.copyOf(options);
        this.password = password;
        this.tlsFiles = tlsFiles;
    }

    Path getBinary() {
        return binary;
    }

    @Nullable
    String getPassword() {
        return password;
    }

    @Nullable
    TlsFiles getTlsFiles() {
        return tlsFiles;
    }

    /** Starts a server that stores data. The deployment's options are added to {@code builder}. */
    RedisServer startDataServer(RedisServer.Builder builder) {
        // A replica is announced only once its offset is positive, which the first replication ping ensures.
        builder.options("--repl-diskless-sync-delay", "0", "--repl-ping-replica-period", "1");
        if (password != null) {
            builder.password(password).options("--masterauth", password);
        }
        return startServer(builder, options);
    }

    RedisServer startSentinel(RedisServer.Builder builder) {
        return startServer(builder, List.of());
    }

    /** Returns the port that clients and other servers connect to, which is the TLS port if there is one. */
    synchronized int getAnnouncedPort(RedisServer server) {
        Integer port = announcedPorts.get(server);
        if (port == null) {
            throw new IllegalArgumentException("The server at " + server + " is not part of this deployment");
        }
        return port;
    }

    /** Reserves a port until {@link #close}. */
    synchronized int reservePort() {
        requireOpen();
        try {
            reservedPorts.add(ReservedPort.reserve());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return reservedPorts.getLast().getAddress().getPort();
    }

    @Override
    public synchronized void close() {
        closed = true;
        announcedPorts.keySet().forEach(RedisServer::close);
        reservedPorts.forEach(ReservedPort::close);
    }

    private synchronized RedisServer startServer(RedisServer.Builder builder, List<String> overrides) {
        requireOpen();
        int tlsPort = 0;
        if (tlsFiles != null) {
            tlsPort = reservePort();
            builder.options("--tls-port", Integer.toString(tlsPort))
                    .options("--tls-cert-file", tlsFiles.certificate().toString())
                    .options("--tls-key-file", tlsFiles.key().toString())
                    .options(
                            "--tls-ca-cert-file",
                            tlsFiles.authorityCertificate().toString())
                    .options("--tls-auth-clients", "optional", "--tls-replication", "yes");
        }
        RedisServer server =
                builder.binary(binary).options(overrides.toArray(String[]::new)).start();
        announcedPorts.put(server, tlsFiles == null ? server.port() : tlsPort);
        return server;
    }

    private void requireOpen() {
        if (closed) {
            throw new IllegalStateException("The deployment is closed");
        }
    }
}
