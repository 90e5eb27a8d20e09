package io.ringstream.simulation.scenario;

import io.ringstream.Delivery;
import io.ringstream.PartitionListener;
import io.ringstream.Start;
import io.ringstream.internal.consume.GroupConsumer;
import io.ringstream.internal.consume.SubscriptionConfig;
import io.ringstream.internal.dispatch.DeadLetterQueue;
import io.ringstream.internal.dispatch.HandlerMode;
import io.ringstream.simulation.invariants.RecordChecker;
import io.ringstream.simulation.invariants.RecordChecker.RecordIdentity;
import io.ringstream.simulation.runtime.EventScheduler;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** The handlers of one subscription, in a random mode. They fail randomly and complete out of order. */
final class SimulatedHandlers implements PartitionListener {
    /** The group whose handlers fail randomly and are retried without limit. */
    static final String RETRY_GROUP = "retry";
    /** The group whose handlers always fail for some records, which are dead-lettered. */
    static final String DEAD_LETTER_GROUP = "dead-letter";

    static final List<String> GROUPS = List.of(RETRY_GROUP, DEAD_LETTER_GROUP);

    private static final int MAX_ATTEMPTS = 2;
    private static final int POISON_RECORD_INTERVAL = 29;

    private static final class InjectedFailure extends RuntimeException {
        private static final long serialVersionUID = 1;

        InjectedFailure() {
            super("injected handler failure", null, false, false);
        }
    }

    private record KeyInFlight(long token, String key) {}

    private final SimulationRun simulation;
    private final EventScheduler scheduler;
    private final Application application;
    private final RecordChecker checker;
    private final String group;
    private final Set<KeyInFlight> keysInFlight = new HashSet<>();

    private SimulatedHandlers(SimulationRun simulation, Application application, RecordChecker checker, String group) {
        this.simulation = simulation;
        this.scheduler = simulation.scheduler;
        this.application = application;
        this.checker = checker;
        this.group = group;
    }

    static void subscribe(SimulationRun simulation, Application application, RecordChecker checker, String group) {
        new SimulatedHandlers(simulation, application, checker, group).subscribe();
    }

    static void readDeadLetters(Application application, RecordChecker checker) {
        application
                .engine
                .getConsumerManager()
                .subscribe(
                        createSubscriptionConfig(
                                DeadLetterQueue.getStreamName(
                                        checker.getStream().name(), DEAD_LETTER_GROUP),
                                RecordChecker.REPLAY_GROUP),
                        new HandlerMode.PerRecord(
                                deadLetter -> checker.onDeadLetterRead(DEAD_LETTER_GROUP, deadLetter)));
    }

    static SubscriptionConfig createSubscriptionConfig(String stream, String group) {
        return new SubscriptionConfig(
                stream,
                group,
                1,
                Duration.ofMillis(100),
                Duration.ofSeconds(1),
                0,
                Duration.ofSeconds(30),
                Start.BEGINNING,
                null);
    }

    @Override
    public void lost(int partition) {
        if (simulation.guarantees.isExactlyOnce(checker.getStream().name())) {
            scheduler.reportViolation(
                    "lease lost without a fault: " + application.id + ", partition " + partition + " of " + group);
        }
    }

    private void subscribe() {
        SubscriptionConfig subscriptionConfig = createSubscriptionConfig(
                        checker.getStream().name(), group)
                .withListener(this)
                .withMaxAttempts(group.equals(DEAD_LETTER_GROUP) ? MAX_ATTEMPTS : 0);
        HandlerMode mode = switch (scheduler.drawInt(0, group.equals(DEAD_LETTER_GROUP) ? 3 : 4)) {
            case 0 -> new HandlerMode.PerRecord(record -> handleRecords(List.of(record)));
            case 1 -> new HandlerMode.PerBatch(this::handleRecords, 5);
            case 2, 3 -> new HandlerMode.Async(this::handleAsync);
            default -> new HandlerMode.Pull();
        };
        GroupConsumer consumer = application
                .engine
                .getConsumerManager()
                .subscribe(
                        subscriptionConfig.withConcurrency(
                                mode instanceof HandlerMode.Async ? 8 : scheduler.drawInt(1, 2)),
                        mode);
        if (mode instanceof HandlerMode.Pull) {
            application.loop.schedulePeriodically(60, () -> pollRecords(consumer));
        }
    }

    @Override
    public void missed(int partition, long firstOffset, long lastOffset) {
        checker.onGap(group, partition, firstOffset, lastOffset);
    }

    private void handleRecords(List<? extends Delivery> records) {
        records.forEach(this::reportHandlerStart);
        if (records.stream().anyMatch(this::shouldFail)) {
            throw new InjectedFailure();
        }
        records.forEach(record -> checker.onHandled(group, record));
    }

    private CompletableFuture<Void> handleAsync(Delivery record) {
        reportHandlerStart(record);
        var key = new KeyInFlight(record.fencingToken(), record.key());
        if (!keysInFlight.add(key)) {
            scheduler.reportViolation(
                    "two records with one key ran concurrently: " + record.id() + " in group " + group);
        }
        var completion = new CompletableFuture<Void>();
        application.loop.schedule(
                scheduler.drawBoolean(0.03) ? scheduler.drawLogUniform(50, 1500) : scheduler.drawLogUniform(1, 30),
                () -> {
                    keysInFlight.remove(key);
                    if (shouldFail(record)) {
                        completion.completeExceptionally(new InjectedFailure());
                    } else {
                        checker.onHandled(group, record);
                        completion.complete(null);
                    }
                });
        return completion;
    }

    private void pollRecords(GroupConsumer consumer) {
        if (!application.isRunning()) {
            return;
        }
        try {
            for (Delivery record : consumer.poll(50, Duration.ZERO)) {
                reportHandlerStart(record);
                checker.onHandled(group, record);
                consumer.acknowledge(record);
            }
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    private void reportHandlerStart(Delivery record) {

        simulation.commitChecker.onHandlerStart(
                checker.getStream().getPartitionId(record.id().partition()), group, record);
    }

    private boolean shouldFail(Delivery record) {
        if (group.equals(DEAD_LETTER_GROUP)
                && simulation.config.hasPoisonRecords()
                && RecordIdentity.of(record).sequence() % POISON_RECORD_INTERVAL == POISON_RECORD_INTERVAL - 1) {
            checker.onPoisonRecord(group, record);
            return true;
        }
        return group.equals(RETRY_GROUP)
                && simulation.isFaultPhase()
                && scheduler.drawBoolean(simulation.config.handlerFailureProbability());
    }
}
