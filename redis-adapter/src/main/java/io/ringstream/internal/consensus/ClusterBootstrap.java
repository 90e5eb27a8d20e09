package io.ringstream.internal.consensus;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.protobuf.ByteString;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.QuorumResponses;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.StateCodec;
import io.ringstream.internal.metadata.ViewTransitions;
import io.ringstream.internal.rpc.BootstrapClient;
import io.ringstream.internal.rpc.NodeInfo;
import io.ringstream.internal.rpc.RestoredBackupDetector;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.NodeException.Kind;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.ToLongFunction;
import java.util.random.RandomGenerator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the cluster that the seed servers belong to, or creates one on them. Confined to the event loop. */
public final class ClusterBootstrap {
    private static final Logger log = LoggerFactory.getLogger(ClusterBootstrap.class);

    /** How long the other seeds may take once one has replied with a state. */
    private static final long SLOW_SEED_GRACE_MILLIS = 250;

    private static final long RETRY_DELAY_MILLIS = 100;

    /** How long to retry while a seed is temporarily unavailable, for example while it loads its data. */
    private static final long UNAVAILABLE_TIMEOUT_MILLIS = 30_000;

    /** How long to retry while another client may be creating the cluster. */
    private static final long CONCURRENT_CREATION_TIMEOUT_MILLIS = 3000;

    private static final int GOSSIP_KEY_BYTES = 32;

    private final BootstrapClient bootstrapClient;
    private final EventLoop loop;
    private final String clusterName;
    private final ShardSeedResolver shardSeeds;

    private final @Nullable RandomGenerator creationRandom;
    private long firstFailureMillis = Long.MAX_VALUE;

    /** The configured addresses or, if those are members of a Redis Cluster, addresses of its shards. */
    private List<String> seedAddresses;

    /** The search of the Redis Cluster that has produced {@code seedAddresses}. Slots move, so each retry repeats it. */
    private ShardSeedResolver.@Nullable SearchResult slotSearch;

    /**
     * @param bootstrapClient calls the seeds, and supplies the event loop and the cluster's name
     * @param seedAddresses the configured servers
     * @param creationRandom generates a new cluster's id and gossip key; null if this client must not create a cluster
     */
    public ClusterBootstrap(
            BootstrapClient bootstrapClient, List<String> seedAddresses, @Nullable RandomGenerator creationRandom) {
        this.bootstrapClient = bootstrapClient;
        this.loop = bootstrapClient.loop();
        this.clusterName = bootstrapClient.keys().clusterName();
        this.shardSeeds = new ShardSeedResolver(
                bootstrapClient.transport(), bootstrapClient.keys().getMarkerKey());
        this.seedAddresses = seedAddresses;
        this.creationRandom = creationRandom;
    }

    /**
     * Returns a chosen state of the cluster, which may be stale or {@linkplain ClusterState#isInitial initial}. The future
     * fails with {@code NOT_FOUND} if there is no cluster and none may be created, with {@code CONFLICT} if the seeds do
     * not identify one cluster, or with the failure of a seed.
     */
    public CompletableFuture<ClusterState> findOrCreateCluster() {
        return QuorumResponses.collectWithGracePeriod(
                        seedAddresses,
                        seed -> bootstrapClient.describeNode(seed, true),
                        responses -> responses.countValues(server -> server.state() != null) > 0,
                        loop,
                        SLOW_SEED_GRACE_MILLIS)
                .thenCompose(this::onSeedResponses);
    }

    /** Returns the addresses through which the cluster was found. */
    public List<String> getSeedAddresses() {
        return seedAddresses;
    }

    private CompletableFuture<ClusterState> onSeedResponses(QuorumResponses<String, NodeInfo> responses) {
        Collection<NodeInfo> servers = responses.values().values();
        if (servers.stream().filter(NodeInfo::isInitialized).allMatch(NodeInfo::hasDroppedTransactions)) {
            servers.forEach(NodeInfo::requireCompleteLoad);
        }
        List<NodeInfo> serversWithState =
                servers.stream().filter(server -> server.state() != null).toList();
        if (!serversWithState.isEmpty()) {
            return excludeRestoredBackups(serversWithState).thenApply(originals -> selectState(originals, servers));
        }
        if (servers.isEmpty()
                && responses.failures().values().stream()
                        .anyMatch(cause -> NodeException.hasKind(cause, Kind.CLUSTER_MEMBER))) {
            return continueWithSeeds(shardSeeds.listShardAddresses(seedAddresses));
        }
        if (slotSearch == null && seedAddresses.stream().anyMatch(NodeState::isShardAddress)) {
            return continueWithSeeds(shardSeeds.searchAllSlots().thenApply(result -> {
                slotSearch = result;
                return result.addresses();
            }));
        }
        if (!responses.failures().isEmpty()) {
            return onSeedFailures(responses);
        }
        RingstreamException searchFailure = slotSearch == null ? null : slotSearch.failure();
        if (searchFailure != null) {
            return NodeException.isTransient(searchFailure)
                    ? retryOrFail(searchFailure, UNAVAILABLE_TIMEOUT_MILLIS)
                    : failedFuture(searchFailure);
        }
        if (servers.stream().anyMatch(NodeInfo::isInitialized)) {
            return retryOrFail(
                    new RingstreamException(
                            Reason.NOT_FOUND,
                            "the servers at " + String.join(", ", seedAddresses)
                                    + " belong to a cluster but do not store its state yet; list another of its nodes"),
                    CONCURRENT_CREATION_TIMEOUT_MILLIS);
        }
        RandomGenerator random = creationRandom;
        if (random == null) {
            return failedFuture(new RingstreamException(
                    Reason.NOT_FOUND,
                    "there is no cluster '" + clusterName + "' on " + String.join(", ", seedAddresses)));
        }
        return Futures.collectAll(servers.stream()
                        .map(server -> bootstrapClient.requireSafeAofReplay(server.address()))
                        .toList())
                .thenCompose(_ -> createCluster(servers, random));
    }

    private CompletableFuture<ClusterState> continueWithSeeds(CompletableFuture<List<String>> addresses) {
        CompletableFuture<Void> update = addresses.thenAccept(resolved -> seedAddresses = resolved);
        return Futures.recover(
                        update,
                        failure -> NodeException.isTransient(failure)
                                ? awaitRetry(failure, UNAVAILABLE_TIMEOUT_MILLIS)
                                : failedFuture(failure))
                .thenCompose(_ -> findOrCreateCluster());
    }

    private CompletableFuture<ClusterState> onSeedFailures(QuorumResponses<String, NodeInfo> responses) {
        Collection<RingstreamException> causes = responses.failures().values();
        var failure = new RingstreamException(
                causes.iterator().next().reason(),
                responses.values().isEmpty()
                        ? responses.describeFailures()
                        : "no cluster was found, and creating one needs every listed server: "
                                + responses.describeFailures());
        boolean isTransient = causes.stream().anyMatch(NodeException::isTransient);
        return isTransient ? retryOrFail(failure, UNAVAILABLE_TIMEOUT_MILLIS) : failedFuture(failure);
    }

    /**
     * Fails if all {@code servers} are restored backups. Distinguishing a backup from an alias takes more calls, which are
     * made only if every server may be a backup.
     */
    private CompletableFuture<List<NodeInfo>> excludeRestoredBackups(List<NodeInfo> servers) {
        if (servers.stream().allMatch(server -> NodeState.isShardAddress(server.address()))) {
            return RestoredBackupDetector.requireOriginalRedisCluster(bootstrapClient, servers)
                    .thenApply(_ -> servers);
        }
        List<NodeInfo> originals = servers.stream()
                .filter(server -> !RestoredBackupDetector.mayBeRestoredBackup(server))
                .toList();
        if (!originals.isEmpty()) {
            return completedFuture(originals);
        }
        return QuorumResponses.collectAll(
                        servers, server -> RestoredBackupDetector.requireOriginal(bootstrapClient, server, false))
                .thenApply(checks -> {
                    if (checks.values().isEmpty()) {
                        throw requireNonNull(checks.failures().get(servers.getFirst()));
                    }
                    return List.copyOf(checks.values().keySet());
                });
    }

    /** Returns the newest state among {@code candidates} of the cluster that most of {@code servers} belong to. */
    private static ClusterState selectState(List<NodeInfo> candidates, Collection<NodeInfo> servers) {
        List<ClusterState> states = candidates.stream()
                .map(server -> requireNonNull(server.state()))
                .toList();
        ToLongFunction<ClusterState> seedCount = state -> servers.stream()
                .filter(server -> server.clusterId().equals(state.id()))
                .count();
        ClusterState selected =
                Collections.max(states, Comparator.comparingLong(seedCount).thenComparingLong(ClusterState::version));
        boolean isTied = states.stream()
                .anyMatch(other -> !other.id().equals(selected.id())
                        && seedCount.applyAsLong(other) == seedCount.applyAsLong(selected));
        if (isTied) {
            throw new RingstreamException(
                    Reason.CONFLICT,
                    "the servers belong to different clusters with the same name: "
                            + servers.stream()
                                    .filter(NodeInfo::isInitialized)
                                    .map(server -> server.address() + " to " + server.clusterId())
                                    .sorted()
                                    .collect(Collectors.joining(", "))
                            + "; list the nodes of one");
        }
        return selected;
    }

    /**
     * Stores the initial state on the server with the lowest run id. Concurrent clients with the same servers select the
     * same one, whatever addresses they use, so only one cluster is created.
     */
    private CompletableFuture<ClusterState> createCluster(Collection<NodeInfo> servers, RandomGenerator random) {
        byte[] gossipKey = new byte[GOSSIP_KEY_BYTES];
        random.nextBytes(gossipKey);
        String clusterId = HexFormat.of().toHexDigits(random.nextLong());
        SortedMap<String, NodeInfo> serversByRunId = new TreeMap<>();
        servers.stream()
                .sorted(Comparator.comparingInt(server -> seedAddresses.indexOf(server.address())))
                .forEach(server -> serversByRunId.putIfAbsent(
                        server.requireSuitableFor(clusterId).runId(), server));
        List<String> addresses = serversByRunId.values().stream()
                .map(NodeInfo::address)
                .sorted(Comparator.comparingInt(seedAddresses::indexOf))
                .toList();
        ClusterState state = ViewTransitions.createInitialState(clusterId, ByteString.copyFrom(gossipKey), addresses);
        CompletableFuture<ClusterState> creation = bootstrapClient
                .initializeFirstNode(serversByRunId.firstEntry().getValue(), clusterId, StateCodec.encode(state))
                .thenApply(_ -> {
                    log.warn(
                            "Created the new, empty cluster '{}' (id {}) on {}, where none was found",
                            clusterName,
                            clusterId,
                            String.join(", ", addresses));
                    return state;
                });
        return Futures.recover(creation, failure -> retryOrFail(failure, CONCURRENT_CREATION_TIMEOUT_MILLIS));
    }

    /**
     * {@code timeoutMillis} counts from the first failure. Counted from the start, it could expire in a process that starts
     * slowly before that process has lost the race to create the cluster.
     */
    private CompletableFuture<ClusterState> retryOrFail(RingstreamException failure, long timeoutMillis) {
        return awaitRetry(failure, timeoutMillis).thenCompose(_ -> findOrCreateCluster());
    }

    private CompletableFuture<Void> awaitRetry(RingstreamException failure, long timeoutMillis) {
        slotSearch = null;
        long nowMillis = loop.nowMillis();
        firstFailureMillis = Math.min(firstFailureMillis, nowMillis);
        return nowMillis - firstFailureMillis > timeoutMillis ? failedFuture(failure) : loop.sleep(RETRY_DELAY_MILLIS);
    }
}
