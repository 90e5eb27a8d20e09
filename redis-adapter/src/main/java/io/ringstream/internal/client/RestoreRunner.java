package io.ringstream.internal.client;

import io.ringstream.RestoreReport;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.restore.ClusterRestorer;
import io.ringstream.internal.rpc.BootstrapClient;
import io.ringstream.internal.rpc.RedisKeys;
import io.ringstream.internal.transport.RedisUri;
import io.ringstream.internal.transport.lettuce.ConnectionFactory;
import io.ringstream.internal.transport.lettuce.LettuceTransport;
import io.ringstream.internal.transport.lettuce.NettyEventLoop;
import java.security.SecureRandom;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;

/** Runs a {@link ClusterRestorer} over temporary connections to the servers that a builder's settings name. */
public final class RestoreRunner {
    private RestoreRunner() {}

    /**
     * Plans a restore.
     *
     * @param config the builder's settings
     * @return the plan
     * @throws RingstreamException if the servers cannot be restored
     * @throws IllegalArgumentException if the settings are incomplete or contradict each other
     */
    public static RestoreReport planRestore(ClientConfig config) {
        return runOperation(config, ClusterRestorer::planRestore);
    }

    /**
     * Runs a restore.
     *
     * @param config the builder's settings
     * @return the report
     * @throws RingstreamException if the servers cannot be restored
     * @throws IllegalArgumentException if the settings are incomplete or contradict each other
     */
    public static RestoreReport restoreCluster(ClientConfig config) {
        return runOperation(config, ClusterRestorer::restoreCluster);
    }

    private static RestoreReport runOperation(
            ClientConfig config,
            BiFunction<ClusterRestorer, List<String>, CompletableFuture<RestoreReport>> operation) {
        ProtobufRuntime.requireSupported();
        List<String> addresses = resolveAddresses(config.redis());
        try (var connectionFactory = new ConnectionFactory(config.createConnectionConfig())) {
            NettyEventLoop loop = connectionFactory.getLoop();
            var loopCaller = new BlockingLoopCaller(loop);
            loop.addTerminationListener(loopCaller::failAll);
            var bootstrapClient = new BootstrapClient(
                    loop, new LettuceTransport(connectionFactory), new RedisKeys(config.clusterName()));
            var restorer = new ClusterRestorer(bootstrapClient, new SecureRandom());
            return loopCaller.callOnLoop(() -> operation.apply(restorer, addresses), _ -> {});
        }
    }

    /** Gossip seeds are not used, because they lead to a running cluster. */
    private static List<String> resolveAddresses(RedisConfig redis) {
        Set<String> addresses = new LinkedHashSet<>(redis.getSeedAddresses());
        for (RedisUri nodeList : redis.getNodeLists()) {
            List<String> resolved = NodeListResolver.resolveAddresses(nodeList);
            if (resolved.isEmpty()) {
                throw new RingstreamException(Reason.UNREACHABLE, NodeListResolver.describeEmpty(nodeList));
            }
            addresses.addAll(resolved);
        }
        if (addresses.isEmpty()) {
            throw new IllegalArgumentException("a restore needs the Redis addresses of the servers with the backups");
        }
        return List.copyOf(addresses);
    }
}
