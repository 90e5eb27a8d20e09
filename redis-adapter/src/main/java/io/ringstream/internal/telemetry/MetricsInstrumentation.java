package io.ringstream.internal.telemetry;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.ringstream.PartitionListener;
import io.ringstream.PublishException;
import io.ringstream.internal.client.Client;
import io.ringstream.internal.client.Instrumentation;
import io.ringstream.internal.concurrent.FailureLog;
import io.ringstream.internal.consume.SubscriptionConfig;
import io.ringstream.internal.dispatch.HandlerMode;
import io.ringstream.internal.produce.ProducerListener;
import io.ringstream.internal.produce.PublishInterceptor;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** One client's meters. Their tags contain the names of clusters, streams and groups, and never record content. */
public final class MetricsInstrumentation implements Instrumentation {
    private final MeterRegistry registry;
    private final Tags clusterTags;
    private final ClusterGauges gauges;
    private final Map<String, PublishInterceptor> publishInterceptorsByStream = new ConcurrentHashMap<>();
    private final Map<Tags, RebalanceMeters> rebalanceMetersByGroup = new ConcurrentHashMap<>();

    /**
     * Creates the instrumentation, without registering any meter yet.
     *
     * @param registry the registry for the meters
     * @param clusterName the value of the tag {@code cluster}
     * @param refreshInterval the delay between refreshes of the gauges
     */
    public MetricsInstrumentation(MeterRegistry registry, String clusterName, Duration refreshInterval) {
        this.registry = registry;
        this.clusterTags = Tags.of("cluster", clusterName);
        this.gauges = new ClusterGauges(registry, clusterTags, refreshInterval);
    }

    @Override
    public void start(Client client) {
        gauges.start(client);
    }

    @Override
    public void stop() {
        gauges.stop();
    }

    @Override
    public PublishInterceptor getPublishInterceptor(String stream) {
        return publishInterceptorsByStream.computeIfAbsent(
                stream, _ -> createTimingInterceptor(clusterTags.and("stream", stream)));
    }

    @Override
    public ProducerListener createProducerListener(FailureLog failureLog) {
        return new ProducerMeters(registry, clusterTags, failureLog);
    }

    @Override
    public HandlerMode wrapHandler(SubscriptionConfig config, HandlerMode mode) {
        Tags groupTags = createGroupTags(config);
        var successMeters = new HandlerMeters(registry, groupTags.and("outcome", "done"));
        var failureMeters = new HandlerMeters(registry, groupTags.and("outcome", "failed"));
        return ObservedCall.observeHandler(mode, records -> {
            long startNanos = System.nanoTime();
            return failure -> (failure == null ? successMeters : failureMeters)
                    .recordCall(records.size(), System.nanoTime() - startNanos);
        });
    }

    @Override
    public PartitionListener createPartitionListener(SubscriptionConfig config) {
        return rebalanceMetersByGroup.computeIfAbsent(
                createGroupTags(config), groupTags -> new RebalanceMeters(registry, groupTags));
    }

    private Tags createGroupTags(SubscriptionConfig config) {
        return clusterTags.and("stream", config.stream(), "group", config.group());
    }

    private PublishInterceptor createTimingInterceptor(Tags streamTags) {
        Timer successTimer = registerPublishTimer(streamTags, "stored", "none");
        return (mode, invocation) -> {
            long startNanos = System.nanoTime();
            return ObservedCall.observePublish(
                    failure -> (failure == null ? successTimer : registerFailureTimer(streamTags, failure))
                            .record(System.nanoTime() - startNanos, NANOSECONDS),
                    mode,
                    invocation.proceed(null));
        };
    }

    /** A failure that is not a {@link PublishException} means that the caller stopped waiting. */
    private Timer registerFailureTimer(Tags streamTags, Throwable failure) {
        return failure instanceof PublishException publishFailure
                ? registerPublishTimer(
                        streamTags, toTagValue(publishFailure.outcome()), toTagValue(publishFailure.reason()))
                : registerPublishTimer(streamTags, "unknown", "interrupted");
    }

    private Timer registerPublishTimer(Tags streamTags, String outcome, String reason) {
        return Timer.builder("ringstream.publish")
                .description("Time from the start of a publish to its outcome")
                .tags(streamTags.and("outcome", outcome, "reason", reason))
                .register(registry);
    }

    private static String toTagValue(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    /** The meters for the handler calls of one group that have one outcome. */
    private record HandlerMeters(Timer callTimer, Counter recordCounter) {
        HandlerMeters(MeterRegistry registry, Tags tags) {
            this(
                    Timer.builder("ringstream.handle")
                            .description("Duration of one handler call")
                            .tags(tags)
                            .register(registry),
                    Counter.builder("ringstream.handled.records")
                            .description("Records passed to handler calls")
                            .tags(tags)
                            .register(registry));
        }

        void recordCall(int recordCount, long durationNanos) {
            callTimer.record(durationNanos, NANOSECONDS);
            recordCounter.increment(recordCount);
        }
    }

    /** Counts the partition events of one group. */
    private record RebalanceMeters(
            Counter assignedCounter, Counter revokedCounter, Counter lostCounter, Counter missedRecordCounter)
            implements PartitionListener {
        RebalanceMeters(MeterRegistry registry, Tags groupTags) {
            this(
                    registerRebalanceCounter(registry, groupTags, "assigned"),
                    registerRebalanceCounter(registry, groupTags, "revoked"),
                    registerRebalanceCounter(registry, groupTags, "lost"),
                    Counter.builder("ringstream.missed.records")
                            .description("Records that were deleted or lost before the group processed them")
                            .tags(groupTags)
                            .register(registry));
        }

        private static Counter registerRebalanceCounter(MeterRegistry registry, Tags groupTags, String change) {
            return Counter.builder("ringstream.rebalanced.partitions")
                    .description("Partitions that this client acquired, released or lost")
                    .tags(groupTags.and("change", change))
                    .register(registry);
        }

        @Override
        public void assigned(int partition, long fencingToken) {
            assignedCounter.increment();
        }

        @Override
        public void revoked(int partition) {
            revokedCounter.increment();
        }

        @Override
        public void lost(int partition) {
            lostCounter.increment();
        }

        @Override
        public void missed(int partition, long firstOffset, long lastOffset) {
            missedRecordCounter.increment((double) (lastOffset - firstOffset + 1));
        }
    }
}
