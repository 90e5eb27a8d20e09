package io.ringstream.cli.demo;

import static java.util.Objects.requireNonNull;

import io.ringstream.Ringstream;
import io.ringstream.testkit.RedisCluster;
import io.ringstream.testkit.RedisServer;
import io.ringstream.testkit.ReplicationGroup;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A Redis Cluster whose shards have one replica each. Clients get the address of only one member. */
final class ShardedServers implements DemoServers {
    /** A node's share of the writes does not depend on its shard's number of slots, and a few slots move quickly. */
    private static final int MOVED_SLOT_COUNT = 100;

    /** Null until it has started. */
    private @Nullable RedisCluster redisCluster;

    @Override
    public String getDescription() {
        return "a Redis Cluster of " + INITIAL_NODE_COUNT + " shards with replicas,";
    }

    @Override
    public void start() {
        redisCluster = RedisCluster.start(INITIAL_NODE_COUNT, 1);
    }

    @Override
    public List<String> listUris() {
        return List.of(listServers().getLast().uri());
    }

    @Override
    public List<RedisServer> listServers() {
        return requireNonNull(redisCluster).getServers();
    }

    @Override
    public String addNode(Ringstream client) {
        ReplicationGroup shard = requireNonNull(redisCluster).addShard();
        redisCluster.moveSlots(0, MOVED_SLOT_COUNT - 1, shard);
        return "Added a fourth shard, " + shard.getPrimary().address() + ", under load. The agents discover it.";
    }

    @Override
    public boolean hasReplicas() {
        return true;
    }

    @Override
    public void close() {
        if (redisCluster != null) {
            redisCluster.close();
        }
    }
}
