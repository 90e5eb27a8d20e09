package io.ringstream.benchmarks.baselines;

import io.ringstream.benchmarks.harness.BenchmarkServers;
import io.ringstream.benchmarks.harness.ParallelRunner;
import io.ringstream.cli.bench.BenchmarkDriver;
import io.ringstream.cli.bench.RecordVerifier;
import io.ringstream.cli.bench.Workload;
import io.ringstream.testkit.RedisServer;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/**
 * Application-level sharding: one unreplicated Redis stream per server, each with a producer thread and a consumer
 * thread. The key's index selects the server, so these baselines pay for no hashing.
 */
public final class ManualShardingDriver implements BenchmarkDriver {
    public static final String STREAM = Shard.STREAM;
    public static final String KEY_FIELD = Shard.KEY_FIELD;

    private final List<RedisServer> servers;
    private final Workload workload;
    private final List<Shard> shards;
    private int nextGroupId;

    private ManualShardingDriver(
            BenchmarkServers servers, Workload workload, BiFunction<RedisServer, Workload, Shard> shardFactory) {
        this.servers = servers.getServers();
        this.workload = workload;
        this.shards = this.servers.stream()
                .map(server -> shardFactory.apply(server, workload))
                .toList();
    }

    /**
     * {@return a driver that uses Jedis}
     *
     * @param servers one server per shard
     * @param workload generates the records
     */
    public static BenchmarkDriver withJedis(BenchmarkServers servers, Workload workload) {
        return new ManualShardingDriver(servers, workload, JedisShard::new);
    }

    /**
     * {@return a driver that uses Lettuce}
     *
     * @param servers one server per shard
     * @param workload generates the records
     */
    public static BenchmarkDriver withLettuce(BenchmarkServers servers, Workload workload) {
        return new ManualShardingDriver(servers, workload, LettuceShard::new);
    }

    /**
     * {@return a driver that uses Spring Data Redis, and whose blocking write is thread-safe}
     *
     * @param servers one server per shard
     * @param workload generates the records, which must have one field
     */
    public static BenchmarkDriver withSpring(BenchmarkServers servers, Workload workload) {
        return new ManualShardingDriver(servers, workload, SpringShard::new);
    }

    @Override
    public Workload getWorkload() {
        return workload;
    }

    @Override
    public void writeRecords(int recordCount) throws InterruptedException {
        ParallelRunner.runTasks(
                shards.size(),
                shardIndex -> shards.get(shardIndex)
                        .writeRecords(IntStream.range(0, recordCount)
                                .filter(recordIndex -> getShardIndex(recordIndex) == shardIndex)
                                .iterator()));
    }

    @Override
    public void addRecord(int recordIndex) {
        shards.get(getShardIndex(recordIndex)).addRecord(recordIndex);
    }

    @Override
    public long countStoredRecords() {
        return servers.stream()
                .mapToLong(server -> Long.parseLong(server.call("XLEN", STREAM)))
                .sum();
    }

    @Override
    public ConsumerGroup createConsumerGroup(RecordVerifier verifier) {
        String group = "group-" + nextGroupId++;
        servers.forEach(server -> server.call("XGROUP", "CREATE", STREAM, group, "0", "MKSTREAM"));
        List<Shard.Consumer> consumers = shards.stream()
                .map(shard -> shard.createConsumer(group, verifier))
                .toList();
        return new ConsumerGroup() {
            @Override
            public void start() {
                consumers.forEach(Shard.Consumer::start);
            }

            @Override
            public void commit() {
                consumers.forEach(Shard.Consumer::commit);
            }

            @Override
            public long countUncommittedRecords() {
                return servers.stream()
                        .mapToLong(server -> Long.parseLong(
                                server.callForList("XPENDING", STREAM, group).getFirst()))
                        .sum();
            }

            @Override
            public void close() {
                consumers.forEach(Shard.Consumer::close);
            }
        };
    }

    @Override
    public void close() {
        shards.forEach(Shard::close);
        servers.forEach(server -> server.call("DEL", STREAM));
    }

    private int getShardIndex(int recordIndex) {
        return workload.getKeyIndex(recordIndex) % shards.size();
    }
}
