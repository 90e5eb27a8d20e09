package io.ringstream.internal.dispatch;

import io.ringstream.internal.metadata.CommittedPosition;
import org.jspecify.annotations.Nullable;

/** A partition's progress at one moment, ready to be sent with a lease request. */
public final class PreparedCommit {
    private final CommittedPosition position;
    private final byte[] encodedPosition;
    private final @Nullable InFlightRecord announcedRecord;

    PreparedCommit(CommittedPosition position, byte[] encodedPosition, @Nullable InFlightRecord announcedRecord) {
        this.position = position;
        this.encodedPosition = encodedPosition;
        this.announcedRecord = announcedRecord;
    }

    /** {@return the position that this commit stores} */
    public CommittedPosition getPosition() {
        return position;
    }

    /** {@return the position in its stored form} The caller must not modify the array. */
    public byte[] getEncodedPosition() {
        return encodedPosition;
    }

    /** The isolated record whose next attempt this commit counts as failed in advance. */
    @Nullable
    InFlightRecord getAnnouncedRecord() {
        return announcedRecord;
    }
}
