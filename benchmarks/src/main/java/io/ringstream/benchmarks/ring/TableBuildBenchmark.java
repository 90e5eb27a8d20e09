package io.ringstream.benchmarks.ring;

import io.ringstream.ring.Node;
import io.ringstream.ring.PartitionTable;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.Blackhole;

/** Measures the time to build partition tables with replication factor 2. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Fork(1)
@Warmup(iterations = 1, time = 1)
@Measurement(iterations = 5, time = 200, timeUnit = TimeUnit.MILLISECONDS)
public class TableBuildBenchmark {
    private final List<Node> fiveNodes = KeyMovementReport.createNodes("node", 5);
    private final List<Node> equalNodes = KeyMovementReport.createNodes("node", 100);

    /** One zone has about half of the total weight, so the zone constraint conflicts with the weights. */
    private final List<Node> weightedNodes = IntStream.range(0, 100)
            .mapToObj(i -> new Node("node" + i, 1 + i % 7, "zone" + Math.min(i % 4, 2)))
            .toList();

    private long seed;

    @Benchmark
    public PartitionTable largeOnEqualNodes() {
        return PartitionTable.build(equalNodes, 1024, 2, seed++);
    }

    @Benchmark
    public PartitionTable largeWithWeightsAndZones() {
        return PartitionTable.build(weightedNodes, 1024, 2, seed++);
    }

    @Benchmark
    @BenchmarkMode(Mode.SingleShotTime)
    @Fork(5)
    @Warmup(iterations = 0)
    @Measurement(iterations = 1)
    public PartitionTable largeOnEqualNodesCold() {
        return largeOnEqualNodes();
    }

    /** The placement cost of a JVM's first failover, including class loading. */
    @Benchmark
    @BenchmarkMode(Mode.SingleShotTime)
    @Fork(5)
    @Warmup(iterations = 0)
    @Measurement(iterations = 1)
    public void hundredStreamsCold(Blackhole blackhole) {
        for (int streamIndex = 0; streamIndex < 100; streamIndex++) {
            blackhole.consume(PartitionTable.build(fiveNodes, 64, 2, streamIndex));
        }
    }
}
