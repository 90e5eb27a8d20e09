package io.ringstream.it;

import static io.ringstream.it.Await.await;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.ClusterStatus;
import io.ringstream.ClusterStatus.NodeState;
import io.ringstream.Ringstream;
import io.ringstream.RingstreamException;
import io.ringstream.testkit.FaultNetwork;
import io.ringstream.testkit.RedisServer;
import io.ringstream.testkit.RedisServers;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Redis servers, and clients that connect to them and to each other through a {@link FaultNetwork}. On that network a
 * server's name is its address, and a client's name is the argument of {@link #connect}. Use it as a {@code
 * @RegisterExtension} instance field, or close it.
 */
public final class TestCluster implements AfterEachCallback, AutoCloseable {
    public final FaultNetwork network = new FaultNetwork();
    public final RedisServers servers = RedisServers.start(0);
    private final List<Ringstream> clients = new CopyOnWriteArrayList<>();
    private final Map<InetSocketAddress, InetSocketAddress> aliases = new ConcurrentHashMap<>();
    private final AtomicBoolean closed = new AtomicBoolean();
    private final List<Workload> workloads = new CopyOnWriteArrayList<>();

    public TestCluster start(int serverCount, String... options) {
        return start(serverCount, RedisServer.builder().options(options));
    }

    public TestCluster start(int serverCount, RedisServer.Builder template) {
        for (int i = 0; i < serverCount; i++) {
            addServer(template);
        }
        return this;
    }

    /** Starts a server. It becomes a node when it is added, or when a client that lists it connects. */
    public RedisServer addServer(String... options) {
        return addServer(RedisServer.builder().options(options));
    }

    public RedisServer addServer(RedisServer.Builder template) {
        RedisServer server = servers.add(template);
        network.name(server.address(), server);
        return server;
    }

    /** Routes this cluster's clients from {@code address} to {@code server}. */
    public void addAlias(InetSocketAddress address, RedisServer server) {
        aliases.put(address, server.socketAddress());
    }

    public RedisServer getServer(int index) {
        return servers.get(index);
    }

    public RedisServer getServer(String address) {
        return servers.stream()
                .filter(server -> server.address().equals(address))
                .findFirst()
                .orElseThrow();
    }

    /** Connects a client that lists every server started so far. */
    public Ringstream connect(String name) {
        return connect(name, builder -> builder);
    }

    public Ringstream connect(String name, UnaryOperator<Ringstream.Builder> customizer) {
        return connect(name, customizer.apply(Ringstream.builder().redis(servers.uris())));
    }

    /** Connects a client that lists only the servers of {@code builder}. */
    public Ringstream connect(String name, Ringstream.Builder builder) {
        UnaryOperator<InetSocketAddress> router = network.router(name);
        Ringstream client = builder.router(address -> router.apply(aliases.getOrDefault(address, address)))
                .connect();
        clients.add(client);
        if (client.gossipAddress() != null) {
            URI gossip = URI.create("//" + client.gossipAddress());
            network.name(name, new InetSocketAddress(gossip.getHost(), gossip.getPort()));
        }
        return client;
    }

    /** Connects a client that does not use the fault network, so that TLS verifies the servers' own names. */
    public Ringstream connectDirectly(Ringstream.Builder builder) {
        Ringstream client = builder.connect();
        clients.add(client);
        return client;
    }

    /** Creates a workload for {@code stream} that stops when the cluster closes. */
    public Workload createWorkload(String stream) {
        var workload = new Workload(stream);
        workloads.add(workload);
        return workload;
    }

    /** Waits until exactly {@code expectedUpCount} nodes are up and no partition is under-replicated. */
    public static ClusterStatus awaitFullReplication(Ringstream client, int expectedUpCount) {
        var lastStatus = new ClusterStatus[1];
        await("full replication")
                .ignoreExceptionsInstanceOf(RingstreamException.class)
                .untilAsserted(() -> {
                    ClusterStatus status = client.status();
                    long upCount = status.nodes().stream()
                            .filter(node -> node.state() == NodeState.UP)
                            .count();
                    assertEquals(expectedUpCount, upCount, status::toString);
                    assertEquals(expectedUpCount, client.health().nodesUp(), status::toString);
                    assertEquals(0, status.underReplicated(), status::toString);
                    lastStatus[0] = status;
                });
        return lastStatus[0];
    }

    @Override
    public void afterEach(ExtensionContext context) {
        close();
    }

    @Override
    public void close() {
        if (closed.getAndSet(true)) {
            return;
        }
        try (servers;
                network) {
            workloads.forEach(Workload::stopPublishing);
            network.heal();
            clients.forEach(Ringstream::close);
        }
    }
}
