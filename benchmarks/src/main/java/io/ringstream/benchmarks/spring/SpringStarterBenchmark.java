package io.ringstream.benchmarks.spring;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.ringstream.Delivery;
import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.benchmarks.harness.BenchmarkServers;
import io.ringstream.benchmarks.harness.ResultFormatter;
import io.ringstream.spring.RingstreamAutoConfiguration;
import io.ringstream.spring.RingstreamListener;
import io.ringstream.spring.RingstreamListeners;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.springframework.boot.Banner;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.annotation.Bean;

/**
 * Measures publish and listener throughput on three nodes: without Spring, with the starter, and with the starter's
 * metrics. The arguments are the record count per trial and the round count. An additional warm-up round is discarded.
 */
public final class SpringStarterBenchmark {
    private static final String STREAM = "orders";
    private static final String GROUP = "billing";
    private static final Map<String, byte[]> FIELDS = Map.of("value", new byte[100]);
    private static final List<String> KEYS =
            IntStream.range(0, 100_000).mapToObj(i -> "customer-" + i).toList();

    private enum ClientMode {
        PLAIN("no Spring"),
        STARTER("starter"),
        METRICS("starter with metrics");

        final String title;

        ClientMode(String title) {
            this.title = title;
        }
    }

    private record Throughput(double publishRate, double handleRate) {}

    /** The Spring application under test, with one listener. */
    static final class ListenerApplication {
        volatile CountDownLatch remainingRecords = new CountDownLatch(0);

        @Bean
        static MeterRegistry meterRegistry() {
            return new SimpleMeterRegistry();
        }

        @RingstreamListener(stream = STREAM, group = GROUP)
        void handleRecord(Delivery record) {
            remainingRecords.countDown();
        }
    }

    private SpringStarterBenchmark() {}

    /** Runs the trials with the record count and the round count in {@code args}, and prints a table. */
    public static void main(String[] args) throws InterruptedException {
        int recordCount = args.length > 0 ? Integer.parseInt(args[0]) : 2_000_000;
        int roundCount = args.length > 1 ? Integer.parseInt(args[1]) : 3;
        Map<ClientMode, List<Throughput>> results = new EnumMap<>(ClientMode.class);
        try (var servers = new BenchmarkServers(3)) {
            System.out.println(servers.describeEnvironment());
            for (int round = 0; round <= roundCount; round++) {
                for (ClientMode mode : ClientMode.values()) {
                    servers.reset();
                    Throughput throughput = mode == ClientMode.PLAIN
                            ? measureWithoutSpring(servers, recordCount)
                            : measureWithSpring(servers, recordCount, mode);
                    if (round > 0) {
                        results.computeIfAbsent(mode, _ -> new ArrayList<>()).add(throughput);
                    }
                }
            }
        }
        System.out.println(
                ResultFormatter.formatTableHeader(List.of("Client", "Published per second", "Handled per second")));
        results.forEach((mode, samples) -> System.out.println(ResultFormatter.formatTableRow(List.of(
                mode.title,
                ResultFormatter.formatMedianAndRange(
                        samples.stream().map(Throughput::publishRate).toList()),
                ResultFormatter.formatMedianAndRange(
                        samples.stream().map(Throughput::handleRate).toList())))));
    }

    private static Throughput measureWithoutSpring(BenchmarkServers servers, int recordCount)
            throws InterruptedException {
        var application = new ListenerApplication();
        try (Ringstream client = servers.connect()) {
            return measureThroughput(
                    client,
                    application,
                    () -> client.stream(STREAM).group(GROUP).subscribe(application::handleRecord),
                    recordCount);
        }
    }

    private static Throughput measureWithSpring(BenchmarkServers servers, int recordCount, ClientMode mode)
            throws InterruptedException {
        try (var context = new SpringApplicationBuilder(ListenerApplication.class, RingstreamAutoConfiguration.class)
                .bannerMode(Banner.Mode.OFF)
                .logStartupInfo(false)
                .properties(
                        "ringstream.redis=" + servers.getUris(),
                        "ringstream.listener.auto-startup=false",
                        "ringstream.metrics.enabled=" + (mode == ClientMode.METRICS))
                .run()) {
            return measureThroughput(
                    context.getBean(Ringstream.class),
                    context.getBean(ListenerApplication.class),
                    context.getBean(RingstreamListeners.class)::start,
                    recordCount);
        }
    }

    /** The handling time starts at subscription, so it includes lease acquisition. */
    @SuppressWarnings("FutureReturnValueIgnored") // The stream's length is verified instead.
    private static Throughput measureThroughput(
            Ringstream client, ListenerApplication application, Runnable subscribe, int recordCount)
            throws InterruptedException {
        RecordStream orders = client.stream(STREAM);
        long startNanos = System.nanoTime();
        for (int i = 0; i < recordCount; i++) {
            orders.submit(KEYS.get(i % KEYS.size()), FIELDS);
        }
        client.flush();
        double publishRate = recordCount * 1e9 / (System.nanoTime() - startNanos);
        if (orders.length() != recordCount) {
            throw new IllegalStateException("only " + orders.length() + " of " + recordCount + " records were stored");
        }

        application.remainingRecords = new CountDownLatch(recordCount);
        startNanos = System.nanoTime();
        subscribe.run();
        if (!application.remainingRecords.await(5, TimeUnit.MINUTES)) {
            throw new IllegalStateException(
                    application.remainingRecords.getCount() + " records were not handled within 5 minutes");
        }
        return new Throughput(publishRate, recordCount * 1e9 / (System.nanoTime() - startNanos));
    }
}
