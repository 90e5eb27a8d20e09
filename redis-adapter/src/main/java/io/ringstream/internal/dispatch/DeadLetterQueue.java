package io.ringstream.internal.dispatch;

import static java.util.Objects.requireNonNullElse;

import io.ringstream.RecordId;
import io.ringstream.internal.record.ProducerRecord;
import io.ringstream.internal.record.StoredRecord;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * The naming and record format of a group's dead-letter queue. The queue is an ordinary stream, and each of its records is
 * a failed record with three fields appended. A redrive lets the group's subscriptions read that stream up to its end
 * offset, so no other group receives the records twice.
 */
public final class DeadLetterQueue {
    /** The group on a dead-letter stream that stores the progress of redrives. */
    public static final String REDRIVE_GROUP = "redrive";

    private static final String ID_FIELD = "ringstream.id";
    private static final String ATTEMPTS_FIELD = "ringstream.attempts";
    private static final String CAUSE_FIELD = "ringstream.cause";
    private static final List<String> APPENDED_FIELDS = List.of(ID_FIELD, ATTEMPTS_FIELD, CAUSE_FIELD);
    private static final Pattern RECORD_ID = Pattern.compile("\\d{1,9}-\\d{1,18}-\\d{1,18}");

    private DeadLetterQueue() {}

    /**
     * {@return the name of a group's dead-letter stream}
     *
     * @param stream the name of the stream that the group consumes
     * @param group the group's name
     */
    public static String getStreamName(String stream, String group) {
        // If a name contains the separator, only the length suffix keeps two (stream, group) pairs distinct.
        return "dead:" + stream + ":" + group
                + (group.contains(":") || stream.contains(":") ? ":" + stream.length() : "");
    }

    static ProducerRecord toDeadLetter(InFlightRecord record) {
        Map<String, Object> fields = new LinkedHashMap<>(record.fieldBytes());
        APPENDED_FIELDS.forEach(fields::remove);
        fields.put(ID_FIELD, record.id().toString());
        fields.put(ATTEMPTS_FIELD, Integer.toString(record.getFailedAttempts()));
        fields.put(CAUSE_FIELD, record.getFailureCause());
        return ProducerRecord.of(
                        record.hasKey() ? record.keyBytes() : null,
                        fields,
                        ProducerRecord.MAX_FIELDS + APPENDED_FIELDS.size(),
                        Integer.MAX_VALUE)
                .withTraceContext(record.getStoredRecord().getTraceContext());
    }

    /** Reverses {@link #toDeadLetter}. A record that was published to the stream directly is returned unchanged. */
    static StoredRecord toOriginal(StoredRecord deadLetter) {
        List<String> names = List.copyOf(deadLetter.fieldBytes().keySet());
        String originalId = requireNonNullElse(deadLetter.get(ID_FIELD), "");
        int originalFieldCount = names.size() - APPENDED_FIELDS.size();
        boolean hasAppendedFields = originalFieldCount >= 0
                && names.subList(originalFieldCount, names.size()).equals(APPENDED_FIELDS)
                && RECORD_ID.matcher(originalId).matches();
        return hasAppendedFields
                ? deadLetter.withOriginalId(RecordId.parse(originalId), APPENDED_FIELDS.size())
                : deadLetter;
    }
}
