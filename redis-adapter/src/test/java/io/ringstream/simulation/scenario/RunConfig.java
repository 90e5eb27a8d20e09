package io.ringstream.simulation.scenario;

import io.ringstream.Retention;
import io.ringstream.StreamOptions;
import io.ringstream.simulation.runtime.EventScheduler;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** The parameters of a run. Runs are small, because many small runs find more bugs than a few large ones. */
record RunConfig(
        FaultLevel faultLevel,
        int nodeCount,
        int applicationCount,
        List<StreamConfig> streams,
        Duration publishTimeout,
        long maxPublishIntervalMillis,
        double handlerFailureProbability,
        boolean hasPoisonRecords,
        boolean hasDeletions,
        boolean hasIdlePeriods,
        long faultPhaseMillis) {

    record StreamConfig(StreamOptions options, Retention retention) {}

    static RunConfig draw(FaultLevel faultLevel, EventScheduler scheduler) {
        return new RunConfig(
                faultLevel,
                scheduler.drawElement(List.of(1, 2, 3, 3, 3, 3, 4, 5)),
                scheduler.drawInt(2, 3),
                Stream.generate(() -> drawStreamConfig(scheduler))
                        .limit(scheduler.drawBoolean(0.25) ? 2 : 1)
                        .toList(),
                Duration.ofSeconds(scheduler.drawElement(List.of(1, 4, 30, 30))),
                scheduler.drawElement(List.of(500, 1500, 3000)),
                scheduler.drawElement(List.of(0.0, 0.03, 0.2)),
                scheduler.drawBoolean(0.3),
                scheduler.drawBoolean(0.15),
                scheduler.drawBoolean(0.2),
                scheduler.drawBoolean(0.03) ? 45_000 : scheduler.drawInt(4000, 12_000));
    }

    private static StreamConfig drawStreamConfig(EventScheduler scheduler) {
        Retention keepAll = Retention.keepAll();
        return new StreamConfig(
                new StreamOptions(
                        scheduler.drawInt(1, 4),
                        scheduler.drawElement(List.of(1, 2, 2, 2, 2, 3)),
                        scheduler.drawElement(List.of(StreamOptions.Format.values()))),
                scheduler.drawBoolean(0.6)
                        ? keepAll
                        : scheduler.drawElement(List.of(
                                keepAll.withUntilHandled(true),
                                keepAll.withMaxRecords(30),
                                keepAll.withMaxAge(Duration.ofSeconds(2)),
                                keepAll.withMaxRecords(30).withDropsUnhandled(true))));
    }
}
