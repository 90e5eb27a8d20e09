package io.ringstream.internal.rpc;

/**
 * A request to lease.lua.
 *
 * @param leaseId the lease that it concerns
 * @param action what the head is asked to do
 * @param requester the id of the subscription or import that sends it
 * @param token the requester's fencing token, or 0 in an acquisition
 * @param takeoverDelayMillis in an acquisition, how long the lease must have been released or expired
 * @param sessionId the session that a commit binds the lease to, or 0
 * @param encodedPosition the committed position to store; an acquisition ignores it
 */
@SuppressWarnings("ArrayRecordComponent") // Requests are never compared.
public record LeaseRequest(
        LeaseId leaseId,
        Action action,
        String requester,
        long token,
        long takeoverDelayMillis,
        long sessionId,
        byte[] encodedPosition) {

    /** The actions of lease.lua, which describes each. */
    public enum Action {
        ACQUIRE("acquire"),
        ACQUIRE_RESTARTING_NOTICE("acquire_restarting_notice"),
        COMMIT("commit"),
        COMMIT_KEEPING_CRASH_COUNT("commit_keeping_crash_count"),
        SAVE_PROGRESS("save_progress"),
        RELEASE("release");

        final String scriptArgument;

        Action(String scriptArgument) {
            this.scriptArgument = scriptArgument;
        }
    }

    /**
     * Creates a request to acquire a lease.
     *
     * @param leaseId the lease
     * @param requester the id of its future owner
     * @param takeoverDelayMillis how long it must have been released or expired; 0 also requests its revocation
     * @param restartsNotice the requester cannot rule out a recent outage, so an overdue lease gets a new notice period
     * @return the request
     */
    public static LeaseRequest forAcquisition(
            LeaseId leaseId, String requester, long takeoverDelayMillis, boolean restartsNotice) {
        Action action = restartsNotice ? Action.ACQUIRE_RESTARTING_NOTICE : Action.ACQUIRE;
        return new LeaseRequest(leaseId, action, requester, 0, takeoverDelayMillis, 0, new byte[0]);
    }
}
