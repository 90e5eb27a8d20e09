package io.ringstream.internal.transport.lettuce;

import io.ringstream.Credentials;
import java.net.InetSocketAddress;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/**
 * The settings of all connections to a cluster's nodes.
 *
 * @param credentialsProvider called for each new connection, so that credentials can rotate; it may block, and returns null for
 *     no authentication
 * @param tls whether connections use TLS
 * @param trustManagerFactory verifies the servers' certificates; null for the JVM's default
 * @param keyManagerFactory supplies the client certificate; null for none
 * @param addressMapper maps each resolved address to the one that is connected to
 * @param idleTimeoutMillis how long a connection with a request in flight may transfer no bytes before it is closed
 * @param tlsAlgorithms the TLS protocols and cipher suites to offer
 * @param sentinelCredentialsProvider like {@code credentialsProvider}, for the connections to Sentinels
 */
public record ConnectionConfig(
        Supplier<@Nullable Credentials> credentialsProvider,
        boolean tls,
        @Nullable TrustManagerFactory trustManagerFactory,
        @Nullable KeyManagerFactory keyManagerFactory,
        UnaryOperator<InetSocketAddress> addressMapper,
        long idleTimeoutMillis,
        TlsAlgorithms tlsAlgorithms,
        Supplier<@Nullable Credentials> sentinelCredentialsProvider) {
    /** Uses the default TLS protocols and cipher suites, and no credentials for Sentinels. */
    public ConnectionConfig(
            Supplier<@Nullable Credentials> credentialsProvider,
            boolean tls,
            @Nullable TrustManagerFactory trustManagerFactory,
            @Nullable KeyManagerFactory keyManagerFactory,
            UnaryOperator<InetSocketAddress> addressMapper,
            long idleTimeoutMillis) {
        this(
                credentialsProvider,
                tls,
                trustManagerFactory,
                keyManagerFactory,
                addressMapper,
                idleTimeoutMillis,
                TlsAlgorithms.DEFAULT,
                () -> null);
    }
}
