package io.ringstream.internal.dispatch;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import io.ringstream.RecordId;
import io.ringstream.internal.concurrent.Throwables;
import io.ringstream.internal.record.DecodingException;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Describes what one handler call threw. Reading a throwable runs user code, so this is built without the dispatcher's lock.
 *
 * @param subject what failed: one record if that is known, and otherwise the batch's id ranges
 * @param identifiesRecord whether {@code subject} is one record
 * @param cause the text for the stalls, commits and dead-letter records of the call's records
 * @param loggable the throwable, or a substitute if a logger cannot print it
 */
record HandlerFailure(String subject, boolean identifiesRecord, String cause, Throwable loggable) {
    private static final int MAX_LISTED_PARTITIONS = 4;

    static HandlerFailure of(List<InFlightRecord> records, Throwable thrown) {
        String description = Throwables.describe(thrown);
        Optional<InFlightRecord> failedRecord =
                records.size() == 1 ? Optional.of(records.getFirst()) : findUndecodableRecord(records, thrown);
        return new HandlerFailure(
                failedRecord
                        .map(record -> "record " + record.id() + " (attempt " + record.attempt() + ")")
                        .orElseGet(() -> describeBatch(records)),
                failedRecord.isPresent(),
                records.size() == 1
                        ? description
                        : Throwables.truncate("its batch of " + records.size() + " records failed: " + description),
                Throwables.toLoggable(thrown));
    }

    private static Optional<InFlightRecord> findUndecodableRecord(List<InFlightRecord> records, Throwable thrown) {
        return Throwables.getCauseChain(thrown).stream()
                .filter(DecodingException.class::isInstance)
                .map(cause -> ((DecodingException) cause).getRecordId())
                .flatMap(id -> records.stream().filter(record -> record.id().equals(id)))
                .findFirst();
    }

    private static String describeBatch(List<InFlightRecord> records) {
        TreeMap<Integer, List<RecordId>> idsByPartition = records.stream()
                .map(InFlightRecord::id)
                .sorted(Comparator.comparingLong(RecordId::offset))
                .collect(groupingBy(RecordId::partition, TreeMap::new, toList()));
        int unlistedCount = idsByPartition.size() - MAX_LISTED_PARTITIONS;
        return "a batch of " + records.size() + " records ("
                + idsByPartition.values().stream()
                        .limit(MAX_LISTED_PARTITIONS)
                        .map(ids -> ids.getFirst() + (ids.size() > 1 ? " to " + ids.getLast() : ""))
                        .collect(joining(", "))
                + (unlistedCount > 0 ? ", and " + unlistedCount + " more partitions)" : ")");
    }
}
