package io.ringstream.internal.metadata;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.proto.Storage;
import java.util.ArrayList;
import java.util.List;

/**
 * The records of one partition that a group has completed. Handlers complete out of order, so one position is not enough.
 *
 * @param generation the group's generation at the commit
 * @param completedThrough every record up to and including this position is completed
 * @param highestDispatched every record up to and including this position is completed, except {@code unfinishedOffsets}
 * @param unfinishedOffsets the offsets of those exceptions, ascending
 * @param failedRecords the unfinished records with at least one counted attempt
 */
public record CommittedPosition(
        int generation,
        Position completedThrough,
        Position highestDispatched,
        List<Long> unfinishedOffsets,
        List<FailedRecord> failedRecords) {

    /** No record is completed. */
    public static final CommittedPosition NONE = at(Position.START);

    /** The cause that is reported for an attempt which was still running when its lease owner disappeared. */
    public static final String CRASH_CAUSE = "the process ended while it was being handled";

    /**
     * An unfinished record with at least one counted attempt.
     *
     * @param position the record's position
     * @param attempts the number of attempts
     * @param cause why the last attempt failed; empty while an attempt that was committed in advance is running
     */
    public record FailedRecord(Position position, int attempts, String cause) {}

    /** Returns the committed position in which exactly the records up to {@code completedThrough} are completed. */
    public static CommittedPosition at(Position completedThrough) {
        return new CommittedPosition(0, completedThrough, completedThrough, List.of(), List.of());
    }

    /**
     * Returns the committed position that {@link #encode} turned into {@code bytes}.
     *
     * @throws RingstreamException with {@code CONFLICT} if {@code bytes} is not a valid message
     */
    public static CommittedPosition decode(ByteString bytes) {
        try {
            return fromMessage(Storage.CommittedPosition.parseFrom(bytes));
        } catch (InvalidProtocolBufferException e) {
            throw new RingstreamException(
                    Reason.CONFLICT, "a group's committed position is corrupt: " + e.getMessage(), e);
        }
    }

    /** Returns the protobuf encoding, which a lease stores. */
    public byte[] encode() {
        return toMessage().toByteArray();
    }

    /** Returns the number of records in {@code (logStart, end]} that are not completed. */
    public long computeLag(Position logStart, Position end) {
        long unfinishedCount = unfinishedOffsets.stream()
                .filter(offset -> offset > logStart.offset() && offset <= end.offset())
                .count();
        long undispatchedCount = end.isAfter(highestDispatched)
                ? Math.max(0, end.offset() - highestDispatched.max(logStart).offset())
                : 0;
        return unfinishedCount + undispatchedCount;
    }

    CommittedPosition withGeneration(int generation) {
        return new CommittedPosition(generation, completedThrough, highestDispatched, unfinishedOffsets, failedRecords);
    }

    static CommittedPosition fromMessage(Storage.CommittedPosition message) {
        List<Long> unfinishedOffsets = new ArrayList<>();
        long offset = 0;
        for (long delta : message.getUnfinishedOffsetDeltasList()) {
            offset += delta;
            unfinishedOffsets.add(offset);
        }
        List<FailedRecord> failedRecords = message.getFailedRecordsList().stream()
                .map(failed -> new FailedRecord(
                        StateCodec.decodePosition(failed.getPosition()), failed.getAttempts(), failed.getCause()))
                .toList();
        Position completedThrough = StateCodec.decodePosition(message.getCompletedThrough());
        return new CommittedPosition(
                message.getGeneration(),
                completedThrough,
                completedThrough.max(StateCodec.decodePosition(message.getHighestDispatched())),
                List.copyOf(unfinishedOffsets),
                failedRecords);
    }

    Storage.CommittedPosition toMessage() {
        var message = Storage.CommittedPosition.newBuilder()
                .setGeneration(generation)
                .setCompletedThrough(StateCodec.encodePosition(completedThrough));
        if (!highestDispatched.equals(completedThrough)) {
            message.setHighestDispatched(StateCodec.encodePosition(highestDispatched));
        }
        long previousOffset = 0;
        for (long offset : unfinishedOffsets) {
            message.addUnfinishedOffsetDeltas(offset - previousOffset);
            previousOffset = offset;
        }
        for (FailedRecord failed : failedRecords) {
            message.addFailedRecords(Storage.FailedRecord.newBuilder()
                    .setPosition(StateCodec.encodePosition(failed.position()))
                    .setAttempts(failed.attempts())
                    .setCause(failed.cause()));
        }
        return message.build();
    }
}
