package io.ringstream.benchmarks.ring;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.ring.Node;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.LongFunction;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.Blackhole;

/**
 * Measures the lookup of a key's node, including hashing. {@code KEY_COUNT} is large enough to defeat branch
 * prediction.
 */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@OperationsPerInvocation(LookupBenchmark.KEY_COUNT)
// A small, pre-touched heap keeps page faults out of the results of the baselines that allocate.
@Fork(
        value = 3,
        jvmArgsAppend = {"-Xms96m", "-Xmx96m", "-XX:+AlwaysPreTouch"})
@Warmup(iterations = 3, time = 250, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 3, time = 100, timeUnit = TimeUnit.MILLISECONDS)
public class LookupBenchmark {
    static final int KEY_COUNT = 1 << 15;

    @Param({"5", "100"})
    public int nodes;

    /** The algorithm to measure; see {@link LookupAdapter#create}. */
    @Param({"bounded", "hash4j", "guava", "ketama"})
    public String router = "";

    private final long[] numberKeys = new Random(1).longs(KEY_COUNT).toArray();
    private final String[] shortKeys = createTextKeys(number -> "customer-" + (number >>> 44));
    private final String[] digitKeys = createTextKeys(number -> Long.toString(number >>> 44));
    private final String[] accentedKeys = createTextKeys(number -> "müşteri-" + (number >>> 44));
    private final String[] cyrillicKeys = createTextKeys(number -> "клиент-" + (number >>> 44));
    private final String[] chineseKeys = createTextKeys(number -> "客户-" + (number >>> 44));
    private final String[] uuidKeys = createTextKeys(number -> new UUID(number, number * 31).toString());
    private final String[] pathKeys = createTextKeys(number -> ("/" + Long.toHexString(number)).repeat(10));
    private final byte[][] shortByteKeys =
            Arrays.stream(shortKeys).map(key -> key.getBytes(UTF_8)).toArray(byte[][]::new);

    @SuppressWarnings("NullAway.Init") // JMH calls setUp first.
    private LookupAdapter adapter;

    /** Creates the placement for the current JMH parameters. */
    @Setup
    public void setUp() throws NoSuchAlgorithmException {
        adapter = LookupAdapter.create(router, KeyMovementReport.createNodes("node", nodes));
    }

    @Benchmark
    public void number(Blackhole blackhole) {
        LongFunction<Node> lookup = adapter.forNumber();
        for (long key : numberKeys) {
            blackhole.consume(lookup.apply(key));
        }
    }

    @Benchmark
    public void shortBytes(Blackhole blackhole) {
        lookUpAll(shortByteKeys, adapter.forBytes(), blackhole);
    }

    @Benchmark
    public void digitsText(Blackhole blackhole) {
        lookUpAll(digitKeys, adapter.forText(), blackhole);
    }

    @Benchmark
    public void shortText(Blackhole blackhole) {
        lookUpAll(shortKeys, adapter.forText(), blackhole);
    }

    @Benchmark
    public void uuidText(Blackhole blackhole) {
        lookUpAll(uuidKeys, adapter.forText(), blackhole);
    }

    @Benchmark
    public void longText(Blackhole blackhole) {
        lookUpAll(pathKeys, adapter.forText(), blackhole);
    }

    @Benchmark
    public void accentedText(Blackhole blackhole) {
        lookUpAll(accentedKeys, adapter.forText(), blackhole);
    }

    @Benchmark
    public void cyrillicText(Blackhole blackhole) {
        lookUpAll(cyrillicKeys, adapter.forText(), blackhole);
    }

    @Benchmark
    public void chineseText(Blackhole blackhole) {
        lookUpAll(chineseKeys, adapter.forText(), blackhole);
    }

    private static <K> void lookUpAll(K[] keys, Function<K, Node> lookup, Blackhole blackhole) {
        for (K key : keys) {
            blackhole.consume(lookup.apply(key));
        }
    }

    private String[] createTextKeys(LongFunction<String> formatter) {
        return Arrays.stream(numberKeys).mapToObj(formatter).toArray(String[]::new);
    }
}
