package io.ringstream.internal.client;

import static java.util.Objects.requireNonNullElse;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.context.ClientContext;
import io.ringstream.internal.engine.ProtocolEngine;
import io.ringstream.internal.gossip.GossipClient;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.transport.Address;
import io.ringstream.internal.transport.NodeAddress;
import io.ringstream.membership.Agent;
import io.ringstream.membership.Announcement;
import io.ringstream.membership.GossipKey;
import io.ringstream.membership.Health;
import io.ringstream.membership.HostResolver;
import io.ringstream.membership.Probe;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Implements the protocol's {@link GossipClient} with a membership {@link Agent}. */
final class AgentGossipClient implements GossipClient {
    private static final Duration DISCOVERY_TIMEOUT = Duration.ofSeconds(10);

    private final Agent agent;

    private AgentGossipClient(Agent agent) {
        this.agent = agent;
    }

    /** Starts an agent that passes its membership changes and probe requests to {@code engine} on the event loop. */
    static AgentGossipClient start(ClientConfig config, ProtocolEngine engine) {
        ClientContext context = engine.getContext();
        EventLoop loop = context.loop();
        ClusterState state = context.stateStore().getState();
        GossipKey key = GossipKey.of(state.gossipKey().toByteArray());
        Agent.Builder builder = createAgentBuilder(config, key, state.listAddresses())
                .id(context.membership().getAgentId())
                .listener(change -> loop.execute(() -> engine.onGossipSnapshot(change.snapshot())))
                .probe(address -> {
                    var result = new CompletableFuture<Probe.Result>();
                    loop.execute(() -> Futures.addCallbacks(
                            engine.probeNode(address), result::complete, result::completeExceptionally));
                    return result;
                });
        return new AgentGossipClient(startAgent(builder));
    }

    /** Joins the gossip with a temporary agent until an announcement supplies the addresses of the nodes. */
    static List<String> discoverNodeAddresses(ClientConfig config) {
        GossipKey key = config.gossip().key();
        if (key == null) {
            throw new IllegalArgumentException(
                    "to start from gossip seeds alone, give the cluster's gossip key too; 'ringstream gossip-key' prints it");
        }
        List<String> seeds = config.gossip().seeds();
        var announcedAddresses = new CompletableFuture<String>();
        Agent temporaryAgent = startAgent(createAgentBuilder(config, key, seeds).listener(change -> {
            Announcement announcement = change.snapshot().announcement();
            if (announcement.version() > 0) {
                announcedAddresses.complete(announcement.value());
            }
        }));
        String addressList = announcedAddresses
                .completeOnTimeout("", DISCOVERY_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                .join();
        temporaryAgent.close();
        if (addressList.isEmpty()) {
            throw new RingstreamException(
                    Reason.UNREACHABLE,
                    "no agent of cluster '" + config.clusterName() + "' answered at " + String.join(", ", seeds)
                            + " in " + DISCOVERY_TIMEOUT.toSeconds()
                            + " s; check the seeds, the cluster's name and the gossip key");
        }
        return List.of(addressList.split(",", -1));
    }

    /** @param peerAddresses remote addresses whose route selects the default bind address */
    private static Agent.Builder createAgentBuilder(ClientConfig config, GossipKey key, List<String> peerAddresses) {
        GossipConfig gossip = config.gossip();
        Agent.Builder builder = Agent.builder()
                .cluster(config.clusterName())
                .key(key)
                .preset(config.preset())
                .seeds(gossip.seeds())
                .router(config.addressMapper())
                .bind(
                        gossip.bindAddress() != null
                                ? gossip.bindAddress()
                                : new InetSocketAddress(selectLocalAddress(peerAddresses), gossip.port()));
        return gossip.advertisedAddress() == null ? builder : builder.advertise(gossip.advertisedAddress());
    }

    private static Agent startAgent(Agent.Builder builder) {
        try {
            return builder.start();
        } catch (UncheckedIOException | IllegalStateException e) {
            throw new RingstreamException(Reason.UNREACHABLE, "the gossip agent cannot listen: " + e.getMessage(), e);
        }
    }

    /** Returns the source address of the first route to a peer that is not loopback, or else a loopback address. */
    private static InetAddress selectLocalAddress(List<String> peerAddresses) {
        InetAddress firstLoopback = null;
        for (String peerAddress : peerAddresses) {
            InetAddress source = findSourceAddress(peerAddress);
            if (source != null && !source.isLoopbackAddress()) {
                return source;
            }
            firstLoopback = firstLoopback != null ? firstLoopback : source;
        }
        return requireNonNullElse(firstLoopback, InetAddress.getLoopbackAddress());
    }

    /** Returns null if {@code peerAddress} is malformed, does not resolve or has no route. */
    private static @Nullable InetAddress findSourceAddress(String peerAddress) {
        NodeAddress node = NodeAddress.tryParse(peerAddress.strip());
        Address peer = node == null ? null : node.getContactAddress();
        if (peer == null) {
            return null;
        }
        try {
            return Agent.localAddressTowards(
                    new InetSocketAddress(HostResolver.resolveAll(peer.host())[0], peer.port()));
        } catch (UnknownHostException | UncheckedIOException _) {
            return null;
        }
    }

    /** Leaves the gossip and stops the agent's threads. */
    void close() {
        agent.close();
    }

    @Override
    public String getAddress() {
        return agent.self().address();
    }

    @Override
    public void setMetadata(Map<String, String> metadata) {
        agent.setMetadata(metadata);
    }

    @Override
    public void addCandidateAddresses(Collection<String> addresses) {
        agent.discovered(addresses);
    }

    @Override
    public void announce(Announcement announcement) {
        agent.announce(announcement);
    }

    @Override
    public void watchNodes(Collection<String> nodeAddresses) {
        agent.watch(nodeAddresses);
    }

    @Override
    public void reportSuspect(String nodeAddress) {
        agent.suspect(nodeAddress);
    }

    @Override
    public void adoptNodeHealth(String nodeAddress, Health health) {
        agent.adopt(nodeAddress, health);
    }
}
