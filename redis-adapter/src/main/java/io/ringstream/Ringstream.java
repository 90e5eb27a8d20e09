package io.ringstream;

import static java.util.Objects.requireNonNull;

import io.ringstream.internal.client.Client;
import io.ringstream.internal.client.ClientConfig;
import io.ringstream.internal.client.ClusterOperations;
import io.ringstream.internal.client.DiagnosticsRunner;
import io.ringstream.internal.client.GossipConfig;
import io.ringstream.internal.client.NameValidator;
import io.ringstream.internal.client.RedisConfig;
import io.ringstream.internal.client.RestoreRunner;
import io.ringstream.internal.client.TelemetryConfig;
import io.ringstream.membership.GossipKey;
import io.ringstream.membership.Preset;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/**
 * A client of a Ringstream cluster. Unless it is an {@linkplain Builder#observer() observer}, it is also an agent: it
 * takes part in failure detection, failover, re-replication and retention.
 *
 * <pre>{@code
 * try (Ringstream cluster = Ringstream.connect("redis://a:6379", "redis://b:6379", "redis://c:6379")) {
 *     RecordStream orders = cluster.stream("orders");
 *     orders.add("customer-42", Map.of("item", "tea"));
 *     orders.group("billing").subscribe(record -> bill(record.key(), record.fields())).await();
 * }
 * }</pre>
 *
 * <p>This class is thread-safe, and an application needs only one instance for each cluster. Its threads are daemon
 * threads, so they do not keep the JVM alive. Operations fail with a {@link RingstreamException}; the
 * {@linkplain io.ringstream package documentation} lists the reasons that are common to all of them.
 */
public final class Ringstream implements AutoCloseable {
    private final Client client;
    private final ClusterOperations operations;

    private Ringstream(Client client) {
        this.client = client;
        this.operations = new ClusterOperations(client);
    }

    /**
     * Connects with the default settings. This is short for {@code builder().redis(uris).connect()}.
     *
     * @param uris the addresses of Redis servers, as for {@link Builder#redis}
     * @return the connected client, which the caller must close
     * @throws RingstreamException for the same reasons as {@link Builder#connect()}
     * @throws IllegalArgumentException if there is no address, or one is malformed
     */
    public static Ringstream connect(String... uris) {
        return builder().redis(uris).connect();
    }

    /** {@return a builder with the default settings} */
    public static Builder builder() {
        return new Builder();
    }

    /**
     * Returns a stream, without a request to any node. If the stream does not exist, the first publish creates it with
     * {@link StreamOptions#defaults()}.
     *
     * @param name the stream's name, of 1 to 255 bytes of UTF-8
     * @return a handle for the stream
     * @throws IllegalArgumentException if {@code name} is invalid
     */
    public RecordStream stream(String name) {
        return new RecordStream(client, NameValidator.validateStreamName(name));
    }

    /**
     * Returns a stream, and creates it now if it does not exist.
     *
     * @param name the stream's name, of 1 to 255 bytes of UTF-8
     * @param options the options of a new stream, which an existing stream must have too
     * @return a handle for the stream
     * @throws RingstreamException with {@code CONFLICT} if the stream exists with other options, or the cluster would
     *     have more than 65,536 partitions
     * @throws IllegalArgumentException if {@code name} is invalid
     */
    public RecordStream stream(String name, StreamOptions options) {
        RecordStream stream = stream(name);
        operations.createStream(name, options);
        return stream;
    }

    /**
     * Reads the list of streams from the nodes.
     *
     * @return the definition of every stream, including dead-letter streams
     */
    public List<StreamInfo> streams() {
        return operations.listStreams();
    }

    /** {@return a handle for adding and removing nodes} */
    public ClusterNodes nodes() {
        return new ClusterNodes(client);
    }

    /**
     * Queries every node and verifies every replica. For a frequent health check, use {@link #health()}.
     *
     * @return the status of the nodes, the agents and the replication
     */
    public ClusterStatus status() {
        return operations.fetchStatus();
    }

    /**
     * Reads the record counts of all partitions and the lag of all groups, with a few requests to each node.
     *
     * @return one element for each stream
     */
    public List<StreamActivity> activity() {
        return operations.fetchActivity();
    }

    /**
     * Computes this client's health, without a request to any node. If the client's event loop is blocked, this reports
     * {@link ClientHealth.State#DOWN} after 3 s.
     *
     * @return the overall state, with a message for each problem
     * @throws RingstreamException with {@code CLOSED} if the client is closed
     */
    public ClientHealth health() {
        return operations.checkHealth();
    }

    /**
     * Blocks until every publish that started before this call has succeeded or failed. A failed publish is reported
     * only through its own future.
     *
     * @throws IllegalStateException if it is called from a callback of a publish, which would deadlock
     */
    public void flush() {
        operations.flush();
    }

    /**
     * Returns the secret that authenticates the cluster's gossip.
     *
     * @return the value for {@link Builder#gossipKey}
     */
    public String gossipKey() {
        return operations.getGossipKey();
    }

    /**
     * Returns the address at which other agents reach this one.
     *
     * @return {@code host:port}, or null if this client is an observer
     */
    public @Nullable String gossipAddress() {
        return client.getGossipAddress();
    }

    /**
     * Returns this client's id, which is chosen at random on each connect.
     *
     * @return the id that other clients report in {@link ClusterStatus#agents()}
     */
    public String agentId() {
        return operations.getAgentId();
    }

    /**
     * Closes all subscriptions like {@link Subscription#close()}, waits for the outcome of every publish, and leaves the
     * cluster. Handlers that are still running after their close timeout are then interrupted. Calling it again has no
     * further effect.
     *
     * <p>If a handler, a partition listener or a publish callback of this client calls this method, it returns
     * immediately and the client closes in the background.
     */
    @Override
    public void close() {
        client.close();
    }

    /**
     * Configures and connects a client. It requires {@link #redis} or {@link #nodeList}, or else {@link #gossipSeeds}
     * together with {@link #gossipKey}. A builder is not thread-safe, and can connect any number of clients.
     */
    public static final class Builder {
        private static final int MAX_RECORD_BYTES = 64 << 20;
        private static final Duration MIN_PUBLISH_TIMEOUT = Duration.ofMillis(100);

        private final RedisConfig redis = new RedisConfig();
        private final List<String> gossipSeeds = new ArrayList<>();
        private @Nullable GossipKey gossipKey;
        private @Nullable InetSocketAddress gossipBindAddress;
        private int gossipPort;
        private @Nullable String gossipAdvertisedAddress;
        private String clusterName = "ringstream";
        private Preset preset = Preset.LAN;
        private UnaryOperator<InetSocketAddress> addressMapper = UnaryOperator.identity();
        private Duration publishTimeout = Duration.ofSeconds(30);
        private long bufferBytes = 32 << 20;
        private int maxRecordBytes = 1 << 20;
        private boolean createCluster = true;
        private boolean observer;
        private @Nullable Executor handlerExecutor;
        private TelemetryConfig telemetryConfig = TelemetryConfig.DISABLED;

        private Builder() {}

        /**
         * Adds Redis servers. A new cluster is created on all of them; to join an existing cluster, one available node is
         * enough. A listed server that is not a node yet is added to the cluster, unless it has been removed from it.
         *
         * @param uris addresses of the form {@code redis://[user:password@]host:port[/database]}, with {@code rediss://}
         *     for TLS, or just {@code host:port}; each string may contain several, separated by commas. One member
         *     of a Redis Cluster stands for all its shards, and {@code redis-sentinel://host:port[,host:port...]#name} for
         *     the primary of a Sentinel group.
         * @return this builder
         * @throws IllegalArgumentException if an address is malformed
         */
        public Builder redis(String... uris) {
            redis.addSeeds(List.of(uris));
            return this;
        }

        /**
         * Adds a DNS name whose addresses are all nodes, such as a Kubernetes headless service. It is resolved every 2 s.
         * A new address is added to the cluster. A node whose address has disappeared is removed once it is down and its
         * data is fully replicated on other nodes.
         *
         * @param uri one address as for {@link #redis}, with the DNS name as its host
         * @return this builder
         * @throws IllegalArgumentException if {@code uri} is malformed
         */
        public Builder nodeList(String uri) {
            redis.addNodeList(uri);
            return this;
        }

        /**
         * Sets the cluster's name. Clusters with different names can share servers. The default is {@code ringstream}.
         *
         * @param name 1 to 64 ASCII letters, digits, dots, dashes or underscores
         * @return this builder
         * @throws IllegalArgumentException if {@code name} is invalid
         */
        public Builder cluster(String name) {
            clusterName = NameValidator.validateClusterName(name);
            return this;
        }

        /**
         * Sets the credentials for all nodes. Credentials in an address take precedence. By default there are none.
         *
         * @param provider called for each new connection, so it can rotate the credentials; it may block
         * @return this builder
         */
        public Builder credentials(Supplier<Credentials> provider) {
            redis.setCredentialsProvider(requireNonNull(provider, "provider"));
            return this;
        }

        /**
         * Sets the credentials for the Sentinels in {@code redis-sentinel://} addresses. Credentials in such an address are
         * those of the data nodes. By default Sentinels are asked without credentials.
         *
         * @param provider called for each new connection to a Sentinel; it may block
         * @return this builder
         */
        public Builder sentinelCredentials(Supplier<Credentials> provider) {
            redis.setSentinelCredentialsProvider(requireNonNull(provider, "provider"));
            return this;
        }

        /**
         * Enables TLS for all nodes. By default TLS is used only if the addresses start with {@code rediss://}. Host names
         * are always verified.
         *
         * @param trustManagers the trusted certificate authorities, or null for the JVM's default
         * @param keyManagers the client certificate, or null for the JVM's default
         * @return this builder
         * @see Pem
         */
        public Builder tls(@Nullable TrustManagerFactory trustManagers, @Nullable KeyManagerFactory keyManagers) {
            redis.enableTls(trustManagers, keyManagers);
            return this;
        }

        /**
         * Enables TLS for all nodes, and restricts its protocols and cipher suites.
         *
         * @param protocols JSSE names such as {@code TLSv1.3}, or an empty list for the defaults
         * @param cipherSuites JSSE names such as {@code TLS_AES_256_GCM_SHA384}, or an empty list for the defaults
         * @return this builder
         * @throws IllegalArgumentException if the JVM does not support one of the names
         */
        public Builder tlsAlgorithms(List<String> protocols, List<String> cipherSuites) {
            redis.enableTlsWithAlgorithms(protocols, cipherSuites);
            return this;
        }

        /**
         * Adds agents to contact at start-up. This is optional, because agents also discover each other through the nodes.
         *
         * @param addresses gossip addresses of the form {@code host:port}; each string may contain several, separated by
         *     commas
         * @return this builder
         * @throws IllegalArgumentException if an address has a URI scheme or credentials
         */
        public Builder gossipSeeds(String... addresses) {
            gossipSeeds.addAll(GossipConfig.parseSeeds(String.join(",", addresses)));
            return this;
        }

        /**
         * Sets the cluster's gossip key, which is required only if the client has {@link #gossipSeeds} and no Redis
         * address.
         *
         * @param key the result of {@link Ringstream#gossipKey()} or of the command {@code ringstream gossip-key}
         * @return this builder
         * @throws IllegalArgumentException if {@code key} is malformed
         */
        public Builder gossipKey(String key) {
            gossipKey = GossipKey.parse(key);
            return this;
        }

        /**
         * Sets the address on which the agent listens for gossip. The default is an ephemeral port on the local address
         * that has a route to the nodes.
         *
         * @param address the local address and port
         * @return this builder
         */
        public Builder gossipBind(InetSocketAddress address) {
            gossipBindAddress = requireNonNull(address, "address");
            return this;
        }

        /**
         * Sets only the port on which the agent listens, for example to match a firewall rule. {@link #gossipBind}
         * overrides it.
         *
         * @param port from 1 to 65,535, or 0 for an ephemeral port, which is the default
         * @return this builder
         * @throws IllegalArgumentException if {@code port} is out of range
         */
        public Builder gossipPort(int port) {
            if (port < 0 || port > 65_535) {
                throw new IllegalArgumentException("the gossip port must be from 0 to 65535, not " + port);
            }
            gossipPort = port;
            return this;
        }

        /**
         * Sets the address to which other agents connect, for an agent behind NAT or a port mapping. The default is the
         * bind address.
         *
         * @param address {@code host:port}
         * @return this builder
         */
        public Builder gossipAdvertise(String address) {
            gossipAdvertisedAddress = requireNonNull(address, "address");
            return this;
        }

        /**
         * Sets the network profile, which selects the timeouts of failure detection. The default is {@link Preset#LAN}.
         *
         * @param preset the profile, which should be the same for all clients of a cluster
         * @return this builder
         */
        public Builder preset(Preset preset) {
            this.preset = requireNonNull(preset, "preset");
            return this;
        }

        /**
         * Sets the time within which every publish succeeds or fails, including retries and the wait for buffer space.
         * The default is 30 s.
         *
         * @param timeout from 100 ms to 10 minutes
         * @return this builder
         * @throws IllegalArgumentException if {@code timeout} is out of range
         */
        public Builder publishTimeout(Duration timeout) {
            if (timeout.compareTo(MIN_PUBLISH_TIMEOUT) < 0 || timeout.compareTo(ClientConfig.MAX_PUBLISH_TIMEOUT) > 0) {
                throw new IllegalArgumentException(
                        "the publish timeout must be from 0.1 s to 10 minutes, not " + timeout);
            }
            publishTimeout = timeout;
            return this;
        }

        /**
         * Sets the size of the publish buffer, which holds the records of all streams until they have an outcome. The
         * default is 32 MiB.
         *
         * @param bytes the size, which {@link #connect()} requires to be at least {@link #maxRecordBytes}
         * @return this builder
         */
        public Builder bufferBytes(long bytes) {
            bufferBytes = bytes;
            return this;
        }

        /**
         * Sets the maximum size of a record that this client publishes. The default is 1 MiB.
         *
         * @param bytes the limit on the total size of the key, field names and field values, from 1 byte to 64 MiB
         * @return this builder
         * @throws IllegalArgumentException if {@code bytes} is out of range
         */
        public Builder maxRecordBytes(int bytes) {
            if (bytes < 1 || bytes > MAX_RECORD_BYTES) {
                throw new IllegalArgumentException(
                        "the record limit must be from 1 to " + MAX_RECORD_BYTES + " bytes, not " + bytes);
            }
            maxRecordBytes = bytes;
            return this;
        }

        /**
         * Sets the executor for handlers and partition listeners. {@link Group#handlerExecutor} overrides it for one
         * group.
         *
         * <p>By default they run on virtual threads named {@code ringstream-handler-STREAM/GROUP-N}, with the context
         * class loader of the thread that called {@link #connect()}. Supply an executor with platform threads for handlers
         * that compute for a long time or block in native code, because such a call occupies a carrier thread, and the
         * JVM has only one carrier thread for each processor.
         *
         * <p>A subscription has up to its {@linkplain Group#concurrency concurrency} in tasks at a time, and one task can
         * process many records. An executor with fewer threads only reduces the parallelism. It may reject a task, which
         * is then submitted again without counting as an attempt, but it must not discard one silently. If it runs no task
         * of a subscription for 5 s, the client's health reports that. When the client closes, it interrupts its own tasks
         * that are still running.
         *
         * @param executor the executor, which Ringstream never shuts down; shut it down only after closing the client
         * @return this builder
         */
        public Builder handlerExecutor(Executor executor) {
            handlerExecutor = requireNonNull(executor, "executor");
            return this;
        }

        /**
         * Sets whether {@link #connect()} creates a cluster if none of the servers belongs to one. The default is true.
         *
         * @param create false to fail instead, so that a wrong address cannot create a second cluster
         * @return this builder
         */
        public Builder createCluster(boolean create) {
            createCluster = create;
            return this;
        }

        /**
         * Makes the client an observer instead of an agent, which suits administrative tools. An observer can read records
         * and manage streams and groups. It does not gossip or create a cluster, and it cannot publish, subscribe, import or
         * change the nodes.
         *
         * @return this builder
         */
        public Builder observer() {
            observer = true;
            return this;
        }

        /**
         * Sets a mapping of addresses, for tunnels and tests. By default addresses are used unchanged.
         *
         * @param addressMapper maps the resolved address of a node or an agent to the address to connect to
         * @return this builder
         */
        public Builder router(UnaryOperator<InetSocketAddress> addressMapper) {
            this.addressMapper = requireNonNull(addressMapper, "addressMapper");
            return this;
        }

        /**
         * Enables metrics or tracing. Call it once for each; a second value of the same kind replaces the first. By default
         * both are disabled.
         *
         * @param telemetry the result of {@link Telemetry#metrics} or {@link Telemetry#tracing}
         * @return this builder
         */
        public Builder telemetry(Telemetry telemetry) {
            telemetryConfig = telemetry.applyTo(telemetryConfig);
            return this;
        }

        /**
         * Checks the configured servers and any cluster on them, without joining it or changing anything. An unreachable
         * or unsuitable server is reported as a finding, not as an exception.
         *
         * @return the findings, as the command {@code ringstream doctor} prints them
         * @throws IllegalArgumentException if there is no address, or the addresses differ in their credentials or TLS
         */
        public List<Finding> diagnose() {
            return DiagnosticsRunner.runChecks(buildConfig());
        }

        /**
         * Makes the configured servers an independent cluster with the streams, records and group positions of the backups
         * that they were started from. The cluster gets a new id and gossip key. An empty server becomes a new node, and one
         * member stands for a whole Redis Cluster. The original servers and agents are not contacted. If the restore is
         * interrupted, call this method again.
         *
         * @return what was restored, and what the backups may lack
         * @throws RingstreamException with {@code CONFLICT} if a server is a cluster's current node, or if the backups are
         *     of different clusters or include one node twice; with {@code NOT_FOUND} if no server has a backup; or with
         *     {@code UNREACHABLE}, {@code DENIED} or {@code UNSUITABLE} for a server that cannot be used
         * @throws IllegalArgumentException if there is no Redis address, or the addresses differ in their credentials or TLS
         */
        public RestoreReport restore() {
            return RestoreRunner.restoreCluster(buildConfig());
        }

        /**
         * Computes what {@link #restore()} would do, without changing anything.
         *
         * @return the plan, which has no cluster id
         * @throws RingstreamException for the same reasons as {@link #restore()}
         * @throws IllegalArgumentException if there is no Redis address, or the addresses differ in their credentials or TLS
         */
        public RestoreReport planRestore() {
            return RestoreRunner.planRestore(buildConfig());
        }

        /**
         * Joins the cluster on the configured servers, or creates one if none of them belongs to a cluster.
         *
         * @return the connected client, which the caller must close
         * @throws RingstreamException with {@code UNREACHABLE} or {@code NO_MAJORITY} if too few servers respond or the
         *     gossip address cannot be bound; with {@code DENIED} if the credentials are rejected; with
         *     {@code UNSUITABLE} if a server cannot be a node; with {@code CONFLICT} if the servers belong to different
         *     clusters; or with {@code NOT_FOUND} if there is no cluster and this client may not create one
         * @throws IllegalArgumentException if there is no address, or the settings contradict each other
         * @throws IllegalStateException if the version of protobuf-java on the class path is not supported
         */
        public Ringstream connect() {
            return new Ringstream(Client.open(buildConfig()));
        }

        private ClientConfig buildConfig() {
            return new ClientConfig(
                    clusterName,
                    redis,
                    new GossipConfig(
                            List.copyOf(gossipSeeds),
                            gossipKey,
                            gossipBindAddress,
                            gossipPort,
                            gossipAdvertisedAddress),
                    preset,
                    addressMapper,
                    publishTimeout,
                    bufferBytes,
                    maxRecordBytes,
                    createCluster,
                    observer,
                    handlerExecutor,
                    telemetryConfig);
        }
    }
}
