package io.ringstream.internal.rpc;

/** A replica's decision on one batch. The codes are those of append_core.lua. */
public enum AppendStatus {
    /** The replica has the batch. For a probe, it has everything before the batch. */
    STORED(0),
    /** The segment takes no more writes. */
    FENCED(1),
    /** The follower lacks records that precede the batch. */
    GAP(2),
    /** The head has stored a later batch of the same producer. */
    STALE_SEQUENCE(3),
    /** The request is so old that the head may have deleted the producer state which detects a duplicate. */
    REQUEST_EXPIRED(4),
    /** Nothing was stored, because the replica is new or rejected a staged append. The batch is to be sent again. */
    RESEND_REQUIRED(5),
    /** The follower has records at the batch's offsets, which may be this batch. */
    OFFSET_TAKEN(6),
    /** The replica has lost acknowledged records, or does not end in the batch's predecessor. */
    DIVERGED(7);

    private static final AppendStatus[] VALUES = values();

    private final int code;

    AppendStatus(int code) {
        this.code = code;
    }

    static AppendStatus fromCode(long code) {
        for (AppendStatus status : VALUES) {
            if (status.code == code) {
                return status;
            }
        }
        throw new IllegalArgumentException("unknown append status " + code);
    }
}
