package io.ringstream.internal.record;

import io.ringstream.RecordId;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;

/** A codec failed on one record. The id lets a batch's failure be attributed to that record. */
public final class DecodingException extends RingstreamException {
    private static final long serialVersionUID = 1;

    /** Stored as text, because {@link RecordId} is not serializable. */
    private final String recordId;

    /**
     * Creates the exception.
     *
     * @param recordId the record that cannot be decoded
     * @param redactedCause what the codec threw, without any record content
     */
    public DecodingException(RecordId recordId, Throwable redactedCause) {
        super(Reason.INVALID_RECORD, "record " + recordId + " cannot be decoded: " + redactedCause, redactedCause);
        this.recordId = recordId.toString();
    }

    /** {@return the id of the record that cannot be decoded} */
    public RecordId getRecordId() {
        return RecordId.parse(recordId);
    }
}
