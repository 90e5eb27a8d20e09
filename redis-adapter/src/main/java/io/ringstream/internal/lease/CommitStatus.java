package io.ringstream.internal.lease;

import io.ringstream.internal.metadata.CommittedPosition;
import org.jspecify.annotations.Nullable;

/**
 * The commits of one ownership at one moment.
 *
 * @param committed the last position that every replica has stored
 * @param pending there is uncommitted progress, or the lease has expired
 * @param commitCount the number of successful commits
 * @param problem why the last commit or renewal has not succeeded, if that is known
 */
public record CommitStatus(
        CommittedPosition committed,
        boolean pending,
        long commitCount,
        @Nullable String problem) {}
