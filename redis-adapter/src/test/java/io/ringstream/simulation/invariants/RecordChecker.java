package io.ringstream.simulation.invariants;

import io.ringstream.RecordId;
import io.ringstream.StreamRecord;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.StreamState;
import io.ringstream.simulation.node.SimulatedNode;
import io.ringstream.simulation.runtime.EventScheduler;
import io.ringstream.testkit.Ledger;
import io.ringstream.testkit.Ledger.Outcome;
import io.ringstream.testkit.Report;
import io.ringstream.testkit.Violation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The history of one stream. The {@link Ledger} checks order and outcomes; this class checks ids and missing records.
 */
public final class RecordChecker {
    /** The group that starts after the fault phase, and therefore reads the final contents of the stream. */
    public static final String REPLAY_GROUP = "replay";

    /** Identifies a record independently of its id. It is stored in the record's fields. */
    public record RecordIdentity(String producer, long sequence) {
        public static RecordIdentity of(StreamRecord record) {
            return new RecordIdentity(record.get("producer"), Long.parseLong(record.get("n")));
        }
    }

    private record Gap(int partition, long firstOffset, long lastOffset) {}

    private static final class GroupHistory {
        final Set<RecordIdentity> handled = new HashSet<>();
        final Set<RecordIdentity> handledBeforeReset = new HashSet<>();
        final Set<RecordIdentity> deadLettered = new HashSet<>();
        final Set<RecordIdentity> deadLetterCandidates = new HashSet<>();
        final List<Gap> gaps = new ArrayList<>();
        int generation = 1;
    }

    private final EventScheduler scheduler;
    private final ConsensusChecker consensusChecker;
    private final ApplicableGuarantees guarantees;
    private final StreamState stream;
    private final Ledger ledger = new Ledger();
    private final Map<RecordIdentity, RecordId> acknowledgedIds = new LinkedHashMap<>();
    private final Map<RecordIdentity, RecordId> idsByIdentity = new HashMap<>();
    private final Map<RecordId, RecordIdentity> identitiesById = new HashMap<>();
    private final Map<String, GroupHistory> historiesByGroup = new HashMap<>();

    public RecordChecker(
            EventScheduler scheduler,
            ConsensusChecker consensusChecker,
            ApplicableGuarantees guarantees,
            StreamState stream) {
        this.scheduler = scheduler;
        this.consensusChecker = consensusChecker;
        this.guarantees = guarantees;
        this.stream = stream;
    }

    public StreamState getStream() {
        return stream;
    }

    public long getAcknowledgedCount() {
        return ledger.acknowledged();
    }

    public long getPendingCount() {
        return ledger.pending();
    }

    /** Records the start of a publish with {@code key}. */
    public void onPublish(RecordIdentity identity, String key) {
        scheduler.trace(() -> "published " + identity + " to " + stream.name() + " with key " + key);
        ledger.published(identity.producer(), identity.sequence(), key);
    }

    /** Records that a publish was acknowledged with {@code id}. */
    public void onAcknowledged(RecordIdentity identity, RecordId id) {
        scheduler.trace(() -> "stored " + identity + " as " + id);
        ledger.outcome(identity.producer(), identity.sequence(), Outcome.STORED);
        acknowledgedIds.put(identity, id);
        checkUniqueId(identity, id);
    }

    /** Records that a publish failed with {@code outcome}. */
    public void onPublishFailure(RecordIdentity identity, Outcome outcome, String message) {
        scheduler.trace(() -> outcome + " " + identity + ": " + message);
        ledger.outcome(identity.producer(), identity.sequence(), outcome);
    }

    /**
     * Tracks group resets in {@code state}. A group that was reset to the beginning must receive every record again.
     */
    public void onStateChange(ClusterState state) {
        state.requireStream(stream.name()).groups().forEach((groupName, group) -> {
            GroupHistory history = getHistory(groupName);
            if (group.generation() > history.generation) {
                history.generation = group.generation();
                history.handledBeforeReset.addAll(history.handled);
                history.handled.clear();
            } else if (group.generation() < history.generation && !guarantees.isConsensusDurable()) {
                // All nodes lost the reset, so the group resumes from its earlier position.
                history.generation = group.generation();
                history.handled.addAll(history.handledBeforeReset);
            }
        });
    }

    /** Records that a handler of {@code group} has returned from {@code record}. */
    public void onHandled(String group, StreamRecord record) {
        RecordIdentity identity = RecordIdentity.of(record);
        scheduler.trace(() -> "group " + group + " handled " + identity + " as " + record.id());
        checkUniqueId(identity, record.id());
        ledger.delivered(group, identity.producer(), identity.sequence(), record.key());
        if (!getHistory(group).handled.add(identity) && guarantees.isExactlyOnce(stream.name())) {
            scheduler.reportViolation("redelivery without a lost lease: " + identity + " to group " + group);
        }
    }

    /** Records that {@code deadLetter} was read from the dead-letter stream of {@code group}. */
    public void onDeadLetterRead(String group, StreamRecord deadLetter) {
        getHistory(group).deadLettered.add(RecordIdentity.of(deadLetter));
    }

    /**
     * Records that {@code record} will be dead-lettered, after which it is only as durable as the dead-letter stream.
     */
    public void onPoisonRecord(String group, StreamRecord record) {
        getHistory(group).deadLetterCandidates.add(RecordIdentity.of(record));
    }

    /**
     * Records the write of {@code deadLetter} on a node, which is the only evidence of dead-lettering caused by
     * crashes.
     */
    public void onDeadLetterWrite(String group, String deadLetter) {
        acknowledgedIds.forEach((identity, id) -> {
            if (deadLetter.contains(id.toString())) {
                getHistory(group).deadLetterCandidates.add(identity);
            }
        });
    }

    /**
     * Records that {@code group} was notified of missing offsets, and checks that a fault or retention permits the gap.
     */
    public void onGap(String group, int partition, long firstOffset, long lastOffset) {
        scheduler.trace(() -> "group " + group + " missed " + firstOffset + " to " + lastOffset + " of " + partition);
        getHistory(group).gaps.add(new Gap(partition, firstOffset, lastOffset));
        if (guarantees.isStreamDurable(stream.name())
                && guarantees.areClocksSteady()
                && !stream.retention().dropsUnhandled()
                && !group.equals(REPLAY_GROUP)) {
            scheduler.reportViolation("records skipped: group " + group + " missed offsets " + firstOffset + " to "
                    + lastOffset + " of " + stream.getPartitionId(partition));
        }
    }

    /**
     * Describes an acknowledged record that was neither delivered to {@code group} nor reported missing, or returns
     * null.
     */
    public String describeUndeliveredRecord(String group) {
        GroupHistory history = getHistory(group);
        return acknowledgedIds.entrySet().stream()
                .filter(record -> !history.handled.contains(record.getKey())
                        && !history.deadLettered.contains(record.getKey())
                        && (guarantees.isStreamDurable(stream.name())
                                || !history.deadLetterCandidates.contains(record.getKey()))
                        && !isAbsenceReported(group, record.getValue()))
                .map(record -> "record lost: group " + group + " of " + stream.name() + " never received " + record)
                .findFirst()
                .orElse(null);
    }

    /**
     * Asserts the ledger's reports. The other methods check loss and duplicates, since they know when those are
     * permitted.
     */
    public void verifyLedger() {
        for (Report report : ledger.reports()) {
            List<Violation> tolerated = new ArrayList<>(List.of(Violation.LOST, Violation.DUPLICATED));
            if (!guarantees.isStreamDurable(stream.name())) {
                tolerated.add(Violation.DELIVERED_THOUGH_NOT_WRITTEN);
            }
            if (!guarantees.isStreamDurable(stream.name())
                    || (stream.retention().dropsUnhandled() && !guarantees.isExactlyOnce(stream.name()))) {
                // A paused owner may finish a record that was trimmed before its successor read it. The stored order
                // still holds.
                tolerated.add(Violation.READERS_DISAGREE);
                if (!report.reader().equals(REPLAY_GROUP)) {
                    tolerated.add(Violation.OUT_OF_ORDER);
                }
            }
            report.assertClean(tolerated.toArray(Violation[]::new));
        }
    }

    private boolean isAbsenceReported(String group, RecordId id) {
        PartitionId partition = stream.getPartitionId(id.partition());
        var position = new Position(id.millis(), id.offset());
        if (!guarantees.isStreamDurable(stream.name()) && consensusChecker.isReportedLost(partition, position)) {
            return true;
        }
        return consensusChecker.isTrimmed(partition, position)
                && (group.equals(REPLAY_GROUP)
                        || getHistory(group).gaps.stream()
                                .anyMatch(gap -> gap.partition() == id.partition()
                                        && gap.firstOffset() <= id.offset()
                                        && id.offset() <= gap.lastOffset()));
    }

    /** Reports a violation if {@code identity} has had another id, or {@code id} another record. */
    public void checkUniqueId(RecordIdentity identity, RecordId id) {
        RecordId otherId = idsByIdentity.put(identity, id);
        if (otherId != null && !otherId.equals(id) && guarantees.isStreamDurable(stream.name())) {
            scheduler.reportViolation("record stored twice: " + identity + " as " + otherId + " and as " + id);
        }
        RecordIdentity otherIdentity = identitiesById.put(id, identity);

        if (otherIdentity != null && !otherIdentity.equals(identity) && !mayReuseId(id)) {
            scheduler.reportViolation("two records share an id: " + otherIdentity + " and " + identity + " as " + id);
        }
    }

    /** Only the timestamp distinguishes the id of a lost record from that of the record that reuses its offset. */
    private boolean mayReuseId(RecordId id) {
        return (!guarantees.isStreamDurable(stream.name()) && (!guarantees.areClocksSteady() || isFromLaggingClock(id)))
                || (!guarantees.isConsensusDurable() && consensusChecker.isAheadOfANodeClock(id.millis()));
    }

    private boolean isFromLaggingClock(RecordId id) {
        return id.millis() < (SimulatedNode.START_EPOCH_MICROS + scheduler.nowMicros()) / 1000 - 2000;
    }

    private GroupHistory getHistory(String group) {
        return historiesByGroup.computeIfAbsent(group, _ -> new GroupHistory());
    }
}
