package io.ringstream.internal.client;

import static java.util.Objects.requireNonNullElse;

import io.ringstream.Credentials;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.transport.Address;
import io.ringstream.internal.transport.RedisUri;
import io.ringstream.internal.transport.lettuce.ConnectionConfig;
import io.ringstream.internal.transport.lettuce.TlsAlgorithms;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** Collects a builder's Redis addresses, credentials and TLS settings. Not thread-safe. */
public final class RedisConfig {
    private final List<RedisUri> seeds = new ArrayList<>();
    private final List<RedisUri> nodeLists = new ArrayList<>();
    private @Nullable Supplier<Credentials> credentialsProvider;
    private @Nullable Supplier<Credentials> sentinelCredentialsProvider;
    private boolean tlsEnabled;
    private @Nullable TrustManagerFactory trustManagerFactory;
    private @Nullable KeyManagerFactory keyManagerFactory;
    private TlsAlgorithms tlsAlgorithms = TlsAlgorithms.DEFAULT;

    /** Creates settings without addresses, credentials or TLS. */
    public RedisConfig() {}

    /**
     * Adds servers.
     *
     * @param uriLists strings with one or more Redis addresses each
     * @throws IllegalArgumentException if an address is malformed
     */
    public void addSeeds(List<String> uriLists) {
        uriLists.forEach(uriList -> seeds.addAll(RedisUri.parseAll(uriList)));
    }

    /**
     * Adds a DNS name whose addresses are all nodes.
     *
     * @param uri a Redis address with that name as its host
     * @throws IllegalArgumentException if {@code uri} is malformed
     */
    public void addNodeList(String uri) {
        RedisUri nodeList = RedisUri.parse(uri);
        if (!(nodeList.address() instanceof Address)) {
            throw new IllegalArgumentException("a node list is a DNS name, as in redis://name:port, and has no '#'");
        }
        nodeLists.add(nodeList);
    }

    /**
     * Sets the credentials that apply if no address has any.
     *
     * @param provider called for each new connection
     */
    public void setCredentialsProvider(Supplier<Credentials> provider) {
        credentialsProvider = provider;
    }

    /**
     * Sets the credentials for Sentinels.
     *
     * @param provider called for each new connection to a Sentinel
     */
    public void setSentinelCredentialsProvider(Supplier<Credentials> provider) {
        sentinelCredentialsProvider = provider;
    }

    /**
     * Enables TLS for all nodes, with the given certificates.
     *
     * @param trustManagerFactory the trusted certificate authorities, or null for the JVM's default
     * @param keyManagerFactory the client certificate, or null for the JVM's default
     */
    public void enableTls(
            @Nullable TrustManagerFactory trustManagerFactory, @Nullable KeyManagerFactory keyManagerFactory) {
        this.trustManagerFactory = trustManagerFactory;
        this.keyManagerFactory = keyManagerFactory;
        tlsEnabled = true;
    }

    /**
     * Enables TLS for all nodes, with the given algorithms.
     *
     * @param protocols JSSE protocol names, or an empty list for the defaults
     * @param cipherSuites JSSE cipher suite names, or an empty list for the defaults
     * @throws IllegalArgumentException if the JVM does not support one of the names
     */
    public void enableTlsWithAlgorithms(List<String> protocols, List<String> cipherSuites) {
        tlsAlgorithms = new TlsAlgorithms(List.copyOf(protocols), List.copyOf(cipherSuites));
        tlsEnabled = true;
    }

    List<String> getSeedAddresses() {
        return seeds.stream().map(seed -> seed.address().toString()).toList();
    }

    List<RedisUri> getNodeLists() {
        return List.copyOf(nodeLists);
    }

    /** Creates the connection settings that all nodes share. Later changes to this object do not affect them. */
    ConnectionConfig createConnectionConfig(UnaryOperator<InetSocketAddress> addressMapper, int idleTimeoutMillis) {
        List<RedisUri> uris = Stream.concat(seeds.stream(), nodeLists.stream()).toList();
        Credentials uriCredentials = findCommonCredentials(uris);
        if (!tlsEnabled && uris.stream().map(RedisUri::tls).distinct().count() > 1) {
            throw new IllegalArgumentException(
                    "some Redis addresses use TLS and some do not; write rediss:// for all or for none");
        }
        Supplier<Credentials> provider = credentialsProvider;
        Supplier<Credentials> sentinelProvider = sentinelCredentialsProvider;
        return new ConnectionConfig(
                () -> uriCredentials != null || provider == null ? uriCredentials : callProvider(provider),
                tlsEnabled || uris.stream().anyMatch(RedisUri::tls),
                trustManagerFactory,
                keyManagerFactory,
                addressMapper,
                idleTimeoutMillis,
                tlsAlgorithms,
                () -> sentinelProvider == null ? null : callProvider(sentinelProvider));
    }

    private static @Nullable Credentials findCommonCredentials(List<RedisUri> uris) {
        List<Credentials> allCredentials = uris.stream()
                .map(RedisUri::credentials)
                .filter(Objects::nonNull)
                .toList();
        long distinctCount = allCredentials.stream()
                .map(credentials ->
                        new Credentials(requireNonNullElse(credentials.user(), "default"), credentials.password()))
                .distinct()
                .count();
        if (distinctCount > 1) {
            throw new IllegalArgumentException(
                    "the Redis addresses have different credentials, but all nodes must share the same");
        }
        return allCredentials.isEmpty() ? null : allCredentials.getFirst();
    }

    /** The message of the provider's exception could contain a token, so only its class is reported. */
    @SuppressWarnings("UnusedException")
    private static @Nullable Credentials callProvider(Supplier<Credentials> provider) {
        try {
            return provider.get();
        } catch (Throwable e) {
            throw new RingstreamException(
                    Reason.DENIED,
                    "the credentials provider threw " + e.getClass().getName());
        }
    }
}
