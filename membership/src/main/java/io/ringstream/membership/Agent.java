package io.ringstream.membership;

import io.ringstream.membership.internal.codec.Addresses;
import io.ringstream.membership.internal.codec.Limits;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One member of a gossip cluster. It tracks the other members with SWIM, replicates one {@link Announcement}, and
 * together with the other members checks the health of endpoints, which are servers that do not gossip.
 *
 * <p>Every method is thread-safe, and only {@link #close} and {@link #halt} block. A value that a method sets is
 * visible in {@link #snapshot} as soon as the method returns.
 */
public final class Agent implements AutoCloseable {
    private final AgentRuntime runtime;
    private final PendingUpdates pendingUpdates;
    private final boolean hasProbe;

    private Agent(AgentRuntime runtime, boolean hasProbe) {
        this.runtime = runtime;
        this.pendingUpdates = runtime.pendingUpdates;
        this.hasProbe = hasProbe;
    }

    /**
     * Creates a builder.
     *
     * @return a builder with the default settings
     */
    public static Builder builder() {
        return new Builder();
    }

    /**
     * Finds the local address that the operating system uses to reach {@code remote}. No packet is sent.
     *
     * @param remote a resolved address
     * @return the source address of the route to {@code remote}
     * @throws UncheckedIOException if {@code remote} is unresolved or there is no route to it
     */
    public static InetAddress localAddressTowards(InetSocketAddress remote) {
        try (DatagramSocket socket = new DatagramSocket()) {
            socket.connect(remote);
            InetAddress local = socket.getLocalAddress();
            if (local.isAnyLocalAddress()) {
                throw new IOException("the operating system selected no source address");
            }
            return local;
        } catch (IOException e) {
            throw new UncheckedIOException("no local address reaches " + remote + ": " + e.getMessage(), e);
        }
    }

    /**
     * Returns the local member.
     *
     * @return this agent's id, advertised address and current metadata
     */
    public Member self() {
        return pendingUpdates.getSelf();
    }

    /**
     * Returns the address on which this agent listens.
     *
     * @return the bound address, which can differ from the advertised address in {@link #self}
     */
    public InetSocketAddress boundAddress() {
        return runtime.getBoundAddress();
    }

    /**
     * Returns this agent's current view of the cluster.
     *
     * @return an immutable snapshot of the members, the endpoints' health and the announcement
     */
    public Snapshot snapshot() {
        return pendingUpdates.getSnapshot();
    }

    /**
     * Returns this agent's frame counters.
     *
     * @return the totals since the agent started
     */
    public Counters counters() {
        return runtime.getCounters();
    }

    /**
     * Replaces the local member's metadata, and sends it to the other members.
     *
     * @param metadata at most 8,192 entries, whose keys and values total at most 64 KiB of UTF-8
     * @throws IllegalArgumentException if {@code metadata} exceeds a limit
     */
    public void setMetadata(Map<String, String> metadata) {
        pendingUpdates.setMetadata(Limits.checkMetadata(Map.copyOf(metadata)));
        runtime.scheduleDrain();
    }

    /**
     * Replaces the discovered addresses, which are used in addition to the builder's seeds. A new address that belongs
     * to no member is contacted immediately.
     *
     * @param addresses at most 4,096 addresses in the form {@code host:port}; blank elements are ignored
     * @throws IllegalArgumentException if an address is malformed or there are too many
     */
    public void discovered(Collection<String> addresses) {
        pendingUpdates.setDiscoveredSeeds(Set.copyOf(checkSeeds(addresses)));
        runtime.scheduleDrain();
    }

    /**
     * Proposes an announcement to the cluster.
     *
     * @param announcement the new value, which is ignored unless its version is higher than the current one
     */
    public void announce(Announcement announcement) {
        pendingUpdates.announce(announcement);
        runtime.scheduleDrain();
    }

    /**
     * Replaces the set of watched endpoints. A new endpoint starts as {@link Health#UP}. All agents should watch the
     * same endpoints under the same names.
     *
     * @param endpoints at most 1,024 names, which are passed to the {@link Probe}
     * @throws IllegalArgumentException if there are too many names, or one is blank, exceeds 300 bytes or contains a
     *     control character
     * @throws IllegalStateException if {@code endpoints} is not empty and the agent has no probe
     */
    public void watch(Collection<String> endpoints) {
        endpoints.forEach(this::checkEndpoint);
        pendingUpdates.setWatchedEndpoints(Set.copyOf(endpoints));
        runtime.scheduleDrain();
    }

    /**
     * Reports that a request to an endpoint has failed, so that the endpoint is probed immediately. Reports are
     * coalesced and the probes are rate-limited, so this method can be called for every failed request.
     *
     * @param endpoint the endpoint's name; a name that is not watched is ignored
     */
    public void suspect(String endpoint) {
        if (pendingUpdates.reportSuspect(endpoint)) {
            runtime.scheduleDrain();
        }
    }

    /**
     * Sets an endpoint's health from an external decision, and watches the endpoint if it is not watched yet. A
     * {@code DOWN} endpoint becomes {@code UP} again when its probes have succeeded for the hold-down period. Adopting
     * {@code UP} discards the probe history, so call this method once per decision.
     *
     * @param endpoint the endpoint's name
     * @param health {@link Health#UP} or {@link Health#DOWN}
     * @throws IllegalArgumentException if {@code health} is {@code SUSPECT}, the name is invalid, or more than 1,024
     *     endpoints would be watched
     * @throws IllegalStateException if the agent has no probe
     */
    public void adopt(String endpoint, Health health) {
        if (Objects.requireNonNull(health) == Health.SUSPECT) {
            throw new IllegalArgumentException("health must be UP or DOWN, not SUSPECT");
        }
        checkEndpoint(endpoint);
        pendingUpdates.adoptHealth(endpoint, health);
        runtime.scheduleDrain();
    }

    /**
     * Sends a leave message to the other members, stops the agent and releases its port. Later calls to this agent have
     * no effect on the cluster.
     */
    @Override
    public void close() {
        runtime.close(true);
    }

    /** Stops the agent without a leave message, which simulates a crash in tests. */
    public void halt() {
        runtime.close(false);
    }

    private void checkEndpoint(String endpoint) {
        if (!hasProbe) {
            throw new IllegalStateException("watching endpoints requires a probe: call Agent.Builder.probe");
        }
        Limits.checkName("the endpoint name", endpoint);
    }

    private static List<String> checkSeeds(Collection<String> addresses) {
        Limits.checkAtMost("the number of seeds", addresses.size(), Limits.MAX_SEEDS);
        return addresses.stream()
                .filter(address -> !address.isBlank())
                .map(Addresses::normalize)
                .toList();
    }

    /** Configures an agent. By default the agent listens on an ephemeral loopback port and has no seeds. */
    public static final class Builder {
        private final List<Consumer<Change>> listeners = new ArrayList<>();
        private String cluster = "default";
        private @Nullable GossipKey key;
        private @Nullable String id;
        private InetSocketAddress bind = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        private @Nullable String advertise;
        private List<String> seeds = List.of();
        private Preset preset = Preset.LAN;
        private Map<String, String> metadata = Map.of();
        private @Nullable Probe probe;
        private @Nullable UnaryOperator<InetSocketAddress> router;
        private AddressResolver.NameService nameService = HostResolver::resolveAll;

        private Builder() {}

        /**
         * Sets the cluster name. Agents with different cluster names reject each other, even with the same key.
         *
         * @param name the cluster name; the default is {@code default}
         * @return this builder
         * @throws IllegalArgumentException if {@code name} is blank, exceeds 300 bytes or contains a control character
         */
        public Builder cluster(String name) {
            cluster = Limits.checkName("the cluster name", name);
            return this;
        }

        /**
         * Sets the key that authenticates and encrypts gossip. It is required unless both the bind address and the
         * advertised address are loopback addresses.
         *
         * @param key the key that all agents of the cluster share
         * @return this builder
         */
        public Builder key(GossipKey key) {
            this.key = Objects.requireNonNull(key);
            return this;
        }

        /**
         * Sets the member id. It must differ on every start, or the other members treat the new agent as the one that
         * left.
         *
         * @param id the member id; the default is a random UUID
         * @return this builder
         * @throws IllegalArgumentException if {@code id} is blank, exceeds 300 bytes or contains a control character
         */
        public Builder id(String id) {
            this.id = Limits.checkName("the member id", id);
            return this;
        }

        /**
         * Sets the address on which the agent listens.
         *
         * @param address a resolved local address; port 0 selects an ephemeral port
         * @return this builder
         * @throws IllegalArgumentException if {@code address} is unresolved
         */
        public Builder bind(InetSocketAddress address) {
            if (address.isUnresolved()) {
                throw new IllegalArgumentException("the bind address " + address.getHostString() + " does not resolve");
            }
            bind = address;
            return this;
        }

        /**
         * Sets the address to which other members connect. It is required with a wildcard bind address.
         *
         * @param hostPort an address in the form {@code host:port}; the default is the bind address
         * @return this builder
         * @throws IllegalArgumentException if {@code hostPort} is malformed or a wildcard address
         */
        public Builder advertise(String hostPort) {
            String address = Addresses.normalize(hostPort);
            InetAddress host = Addresses.parse(address).getAddress();
            if (host != null && host.isAnyLocalAddress()) {
                throw new IllegalArgumentException(
                        address + " is a wildcard address: advertise one address that other members can connect to");
            }
            advertise = address;
            return this;
        }

        /**
         * Sets the agents through which this agent joins. A host name is resolved periodically, and each of its
         * addresses is a seed.
         *
         * @param addresses at most 4,096 addresses in the form {@code host:port}; blank elements are ignored
         * @return this builder
         * @throws IllegalArgumentException if an address is malformed or there are too many
         */
        public Builder seeds(Collection<String> addresses) {
            seeds = checkSeeds(addresses);
            return this;
        }

        /**
         * Selects the timeouts.
         *
         * @param preset the network profile; the default is {@link Preset#LAN}
         * @return this builder
         */
        public Builder preset(Preset preset) {
            this.preset = Objects.requireNonNull(preset);
            return this;
        }

        /**
         * Sets the initial metadata of the local member.
         *
         * @param metadata at most 8,192 entries, whose keys and values total at most 64 KiB of UTF-8
         * @return this builder
         * @throws IllegalArgumentException if {@code metadata} exceeds a limit
         */
        public Builder metadata(Map<String, String> metadata) {
            this.metadata = Limits.checkMetadata(Map.copyOf(metadata));
            return this;
        }

        /**
         * Sets the health check, which is required for watching endpoints.
         *
         * @param probe the check that the agent runs against each watched endpoint
         * @return this builder
         */
        public Builder probe(Probe probe) {
            this.probe = Objects.requireNonNull(probe);
            return this;
        }

        /**
         * Sets an address mapper for outbound connections, for NAT and for fault injection.
         *
         * @param router maps a member's resolved address to the address to connect to; it may block
         * @return this builder
         */
        public Builder router(UnaryOperator<InetSocketAddress> router) {
            this.router = Objects.requireNonNull(router);
            return this;
        }

        /**
         * Adds a listener. Listeners share one thread, which is not the protocol's, so they may block or throw. The
         * first change reports the local member as joined, and can arrive before {@link #start} returns.
         *
         * @param listener receives each change; changes that occur while a listener runs are coalesced
         * @return this builder
         */
        public Builder listener(Consumer<Change> listener) {
            listeners.add(Objects.requireNonNull(listener));
            return this;
        }

        Builder resolver(AddressResolver.NameService nameService) {
            this.nameService = nameService;
            return this;
        }

        /**
         * Starts an agent, and returns when it is listening. The agent joins its seeds in the background, and retries
         * those that are unreachable.
         *
         * @return the running agent, which the caller must close
         * @throws IllegalStateException if an address is not a loopback address and no key is set, or if the bind
         *     address is a wildcard and no address is advertised
         * @throws UncheckedIOException if the address cannot be bound
         * @throws LinkageError if the class path has an incompatible version of scalecube-cluster
         */
        public Agent start() {
            AgentConfig config = buildConfig();
            AgentExecutors executors = new AgentExecutors();
            try {
                AgentRuntime runtime = new AgentRuntime(config, executors);
                runtime.start();
                return new Agent(runtime, probe != null);
            } catch (RuntimeException | LinkageError e) {
                executors.stop(0);
                throw e;
            }
        }

        private static void requireLoopback(InetSocketAddress address) {
            if (address.isUnresolved()
                    ? !address.getHostString().equals("localhost")
                    : !address.getAddress().isLoopbackAddress()) {
                throw new IllegalStateException("an agent on " + Addresses.format(address) + " needs a gossip key, as"
                        + " it is not on loopback: give all agents the same GossipKey.generate()");
            }
        }

        private AgentConfig buildConfig() {
            if (key == null) {
                requireLoopback(bind);
                if (advertise != null) {
                    requireLoopback(Addresses.parse(advertise));
                }
            }
            if (advertise == null && bind.getAddress().isAnyLocalAddress()) {
                throw new IllegalStateException("an agent with a wildcard bind address needs an address to advertise");
            }
            return new AgentConfig(
                    cluster,
                    key != null ? key : GossipKey.of(new byte[GossipKey.LENGTH_BYTES]),
                    id != null ? id : UUID.randomUUID().toString(),
                    bind,
                    advertise,
                    seeds,
                    preset,
                    metadata,
                    probe != null ? probe : endpoint -> new CompletableFuture<>(),
                    router,
                    nameService,
                    List.copyOf(listeners));
        }
    }
}
