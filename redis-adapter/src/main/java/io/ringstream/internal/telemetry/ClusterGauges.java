package io.ringstream.internal.telemetry;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.groupingBy;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.ringstream.ClientHealth;
import io.ringstream.ClientHealth.Subscriber;
import io.ringstream.ClusterStatus;
import io.ringstream.GroupInfo;
import io.ringstream.internal.admin.AdminServices;
import io.ringstream.internal.client.Client;
import io.ringstream.internal.engine.ProtocolEngine;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gauges for the state of the client and the cluster. A background thread refreshes their values, so a scrape never
 * waits for a node. An unknown value is NaN, never 0.
 */
final class ClusterGauges {
    private static final Logger log = LoggerFactory.getLogger(ClusterGauges.class);

    /** A refresh publishes NaN after this time, so that a stale value is not mistaken for a current one. */
    private static final Duration QUERY_TIMEOUT = Duration.ofSeconds(3);

    private enum GaugeType {
        AGENTS("agents", null, "Agents in the gossip membership, including this one"),
        NODES("nodes", null, "Nodes, by whether this client can use them"),
        EPOCH("epoch", null, "Version of the view, which increases when a node joins, fails or leaves"),
        BUFFERED_BYTES("buffered", "bytes", "Size of the published records that have no outcome yet"),
        UNDER_REPLICATED("under.replicated", null, "Partitions, and the cluster state, that are not fully replicated"),
        OWNED_PARTITIONS("held.partitions", null, "Partitions whose lease this client owns"),
        STALLED_RECORDS("stalled.records", null, "Records that fail repeatedly in this client"),
        LAG_RECORDS("lag.records", null, "Stored records that the group has not processed"),
        LAG_AGE("lag.age", "seconds", "Age of the oldest record that the group has not processed");

        private final String meterName;
        private final @Nullable String baseUnit;
        private final String description;

        GaugeType(String nameSuffix, @Nullable String baseUnit, String description) {
            this.meterName = "ringstream." + nameSuffix;
            this.baseUnit = baseUnit;
            this.description = description;
        }
    }

    private record GaugeId(GaugeType type, Tags tags) {}

    private record GroupName(String stream, String group) {}

    private final MeterRegistry registry;
    private final Tags clusterTags;
    private final Duration refreshInterval;
    private final ScheduledExecutorService scheduler =
            Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("ringstream-metrics", true));

    // Only the scheduler's thread uses the queries.
    private final SingleFlightQuery<ClusterStatus> statusQuery = new SingleFlightQuery<>();
    private final Map<GroupName, SingleFlightQuery<GroupInfo>> groupQueries = new HashMap<>();

    /** Guarded by this. */
    private final Map<GaugeId, Gauge> registeredGauges = new HashMap<>();

    private volatile Map<GaugeId, Number> currentValues = Map.of();

    ClusterGauges(MeterRegistry registry, Tags clusterTags, Duration refreshInterval) {
        this.registry = registry;
        this.clusterTags = clusterTags;
        this.refreshInterval = refreshInterval;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task runs until the scheduler is shut down.
    void start(Client client) {
        scheduler.scheduleWithFixedDelay(() -> refreshValues(client), 0, refreshInterval.toMillis(), MILLISECONDS);
    }

    synchronized void stop() {
        scheduler.shutdownNow();
        updateGauges(Map.of());
    }

    private void refreshValues(Client client) {
        try {
            updateGauges(fetchValues(client));
        } catch (RuntimeException e) {
            currentValues = Map.of();
            log.debug("The gauges could not be refreshed", e);
        }
    }

    private Map<GaugeId, Number> fetchValues(Client client) {
        ProtocolEngine engine = client.getEngine();
        ClientHealth health = client.queryLoop(engine::getHealth, problem -> {
            throw new IllegalStateException(problem);
        });
        Map<GroupName, List<Subscriber>> subscriptionsByGroup = health.subscriptions().stream()
                .collect(groupingBy(subscription -> new GroupName(subscription.stream(), subscription.group())));
        startQueries(client, subscriptionsByGroup.keySet());

        long deadlineNanos = System.nanoTime() + QUERY_TIMEOUT.toNanos();
        Map<GaugeId, Number> values = new HashMap<>();
        putClusterValues(values, health, statusQuery.awaitResult(deadlineNanos));
        subscriptionsByGroup.forEach((group, subscriptions) -> putGroupValues(
                values,
                clusterTags.and("stream", group.stream(), "group", group.group()),
                subscriptions,
                requireNonNull(groupQueries.get(group)).awaitResult(deadlineNanos)));
        return values;
    }

    private void startQueries(Client client, Set<GroupName> subscribedGroups) {
        AdminServices admin = client.getEngine().getAdminServices();
        statusQuery.startIfIdle(client, admin::collectStatus);
        groupQueries.keySet().retainAll(subscribedGroups);
        for (GroupName group : subscribedGroups) {
            groupQueries
                    .computeIfAbsent(group, _ -> new SingleFlightQuery<>())
                    .startIfIdle(client, () -> admin.getGroupAdmin().describeGroup(group.stream(), group.group()));
        }
    }

    private void putClusterValues(Map<GaugeId, Number> values, ClientHealth health, Optional<ClusterStatus> status) {
        values.put(new GaugeId(GaugeType.AGENTS, clusterTags), health.agents());
        values.put(new GaugeId(GaugeType.NODES, clusterTags.and("state", "up")), health.nodesUp());
        values.put(new GaugeId(GaugeType.NODES, clusterTags.and("state", "down")), health.nodes() - health.nodesUp());
        values.put(new GaugeId(GaugeType.EPOCH, clusterTags), health.epoch());
        values.put(new GaugeId(GaugeType.BUFFERED_BYTES, clusterTags), health.bufferedBytes());
        values.put(
                new GaugeId(GaugeType.UNDER_REPLICATED, clusterTags),
                status.map(result -> (double) result.underReplicated()).orElse(Double.NaN));
    }

    private static void putGroupValues(
            Map<GaugeId, Number> values,
            Tags groupTags,
            List<Subscriber> subscriptions,
            Optional<GroupInfo> groupInfo) {
        values.put(
                new GaugeId(GaugeType.OWNED_PARTITIONS, groupTags),
                subscriptions.stream()
                        .mapToInt(subscription -> subscription.partitions().size())
                        .sum());
        values.put(
                new GaugeId(GaugeType.STALLED_RECORDS, groupTags),
                subscriptions.stream()
                        .mapToInt(subscription -> subscription.stalls().size())
                        .sum());
        values.put(
                new GaugeId(GaugeType.LAG_RECORDS, groupTags),
                groupInfo.map(info -> (double) info.lag()).orElse(Double.NaN));
        values.put(
                new GaugeId(GaugeType.LAG_AGE, groupTags),
                groupInfo.map(info -> info.oldestAge().toMillis() / 1000.0).orElse(Double.NaN));
    }

    /** Registers a gauge for each value, and removes the other gauges. After {@link #stop}, it removes all of them. */
    private synchronized void updateGauges(Map<GaugeId, Number> fetchedValues) {
        Map<GaugeId, Number> values = scheduler.isShutdown() ? Map.of() : fetchedValues;
        currentValues = values;
        registeredGauges.forEach((id, gauge) -> {
            if (!values.containsKey(id)) {
                registry.remove(gauge);
            }
        });
        registeredGauges.keySet().retainAll(values.keySet());
        values.keySet().forEach(id -> registeredGauges.computeIfAbsent(id, this::registerGauge));
    }

    private Gauge registerGauge(GaugeId id) {
        return Gauge.builder(id.type().meterName, () -> currentValues.getOrDefault(id, Double.NaN))
                .description(id.type().description)
                .baseUnit(id.type().baseUnit)
                .tags(id.tags())
                .register(registry);
    }
}
