package io.ringstream.internal.client;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.DrainProgress;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.admin.AdminServices;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.metadata.StateCodec;
import io.ringstream.internal.transport.RedisUri;
import io.ringstream.internal.transport.lettuce.ConnectionConfig;
import io.ringstream.ring.Node;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The blocking operations on a cluster's nodes. Those that call the nodes fail like {@link Client#callOnLoop}. Thread-safe. */
public final class NodeOperations {
    /** The storage format that this release writes. */
    public static final int NEWEST_FORMAT_VERSION = StateCodec.FORMAT_VERSION;

    private static final long DRAIN_POLL_INTERVAL_MILLIS = 100;

    /** A drain has stalled if its progress is unchanged for this long, plus the time to copy the remaining bytes. */
    private static final long DRAIN_STALL_TIMEOUT_MILLIS = 120_000;

    private static final long MIN_DRAIN_BYTES_PER_MILLI = 10_000;

    private final Client client;
    private final EventLoop loop;
    private final ClusterStateStore stateStore;
    private final AdminServices admin;

    /**
     * Creates the operations.
     *
     * @param client the client that runs them
     */
    public NodeOperations(Client client) {
        this.client = client;
        this.loop = client.getEngine().getContext().loop();
        this.stateStore = client.getEngine().getContext().stateStore();
        this.admin = client.getEngine().getAdminServices();
    }

    /**
     * Converts a Redis address to a node address.
     *
     * @param uri a Redis address
     * @return the address without scheme and credentials
     * @throws IllegalArgumentException if {@code uri} is malformed, or its credentials or TLS differ from the client's
     */
    public String normalizeAddress(String uri) {
        RedisUri server = RedisUri.parse(uri);
        ConnectionConfig config = client.getNodeConnectionConfig();
        if (server.credentials() != null
                && !server.credentials().equals(config.credentialsProvider().get())) {
            throw new IllegalArgumentException("the credentials for " + server.address()
                    + " are not the cluster's, but all nodes must share the same");
        }
        if (server.tls() && !config.tls()) {
            throw new IllegalArgumentException(
                    server.address() + " is given with TLS, and the cluster's nodes are reached without it");
        }
        return server.address().toString();
    }

    /** {@return the addresses of the nodes in the client's current view} */
    public List<String> listAddresses() {
        return stateStore.getState().listAddresses();
    }

    /**
     * Adds a node, or updates its weight and zone, and waits until it accepts writes.
     *
     * @param uri the server's address
     * @param weight the node's relative share of the partitions
     * @param zone the node's failure zone, or an empty string
     * @throws IllegalArgumentException if {@code uri} or {@code weight} is invalid
     */
    public void addNode(String uri, int weight, String zone) {
        client.requireAgent("add a node");
        // The constructor validates the weight.
        var node = new Node(normalizeAddress(uri), weight, zone);
        client.callOnLoop(() -> admin.getNodeAdmin().addNode(node.id(), weight, zone));
    }

    /**
     * Drains a node, and waits until it has been removed.
     *
     * @param uri the node's address
     * @param progressListener called on the calling thread whenever the progress changes
     * @throws RingstreamException with {@code UNREACHABLE} if the drain stalls
     */
    public void removeNode(String uri, Consumer<DrainProgress> progressListener) {
        client.requireAgent("remove a node");
        String address = normalizeAddress(uri);
        int nodeId = client.callOnLoop(() -> admin.getNodeAdmin().startDrain(address));
        DrainProgress lastProgress = null;
        long lastChangeMillis = loop.nowMillis();
        for (DrainProgress progress = pollDrain(nodeId); progress != null; progress = pollDrain(nodeId)) {
            long timeoutMillis = DRAIN_STALL_TIMEOUT_MILLIS + progress.bytesLeft() / MIN_DRAIN_BYTES_PER_MILLI;
            if (!progress.equals(lastProgress)) {
                lastProgress = progress;
                lastChangeMillis = loop.nowMillis();
                progressListener.accept(progress);
            } else if (loop.nowMillis() - lastChangeMillis > timeoutMillis) {
                String problems = client.callOnLoop(
                        () -> completedFuture(admin.getNodeAdmin().describeNodeProblems()));
                throw new RingstreamException(
                        Reason.UNREACHABLE, address + " is still draining, but makes no progress: " + problems);
            }
        }
        progressListener.accept(new DrainProgress(0, 0));
    }

    /**
     * Lists the data that {@link #forceRemoveNodes} would lose.
     *
     * @param uris the nodes' addresses
     * @return one message for each loss
     */
    public List<String> listForceRemovalLosses(List<String> uris) {
        List<String> addresses = uris.stream().map(this::normalizeAddress).toList();
        return client.callOnLoop(() -> admin.getNodeAdmin().listForceRemovalLosses(addresses));
    }

    /**
     * Removes failed nodes without draining them.
     *
     * @param uris the nodes' addresses
     */
    public void forceRemoveNodes(List<String> uris) {
        client.requireAgent("force-remove a node");
        List<String> addresses = uris.stream().map(this::normalizeAddress).toList();
        client.callOnLoop(() -> admin.getNodeAdmin().forceRemoveNodes(addresses));
    }

    /** {@return the cluster's storage format, read from the nodes} */
    public int fetchFormatVersion() {
        return client.callOnLoop(admin.getFormatUpgrade()::fetchFormatVersion);
    }

    /** {@return one message for each node and agent that prevents {@link #upgradeFormat}} */
    public List<String> listUpgradeBlockers() {
        return client.callOnLoop(admin.getFormatUpgrade()::listBlockers);
    }

    /** Upgrades the cluster to {@link #NEWEST_FORMAT_VERSION}. */
    public void upgradeFormat() {
        client.requireAgent("upgrade the cluster");
        client.callOnLoop(admin.getFormatUpgrade()::upgradeFormat);
    }

    /** Waits for one poll interval, and returns the drain's progress, or null if the node has been removed. */
    private @Nullable DrainProgress pollDrain(int nodeId) {
        return client.callOnLoop(() -> loop.sleep(DRAIN_POLL_INTERVAL_MILLIS)
                        .thenCompose(_ -> admin.getNodeAdmin().fetchDrainProgress(nodeId)))
                .orElse(null);
    }
}
