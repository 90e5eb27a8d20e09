package io.ringstream.internal.client;

import io.ringstream.GroupInfo;
import io.ringstream.Start;
import io.ringstream.internal.admin.GroupAdmin;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.dispatch.DeadLetterQueue;

/** The blocking administrative operations on one consumer group, which fail like {@link Client#callOnLoop}. Thread-safe. */
public final class GroupOperations {
    private final Client client;
    private final GroupAdmin groupAdmin;
    private final String streamName;
    private final String groupName;

    /**
     * Creates the operations.
     *
     * @param client the client that runs them
     * @param streamName the stream's name
     * @param groupName the group's name
     */
    public GroupOperations(Client client, String streamName, String groupName) {
        this.client = client;
        this.groupAdmin = client.getEngine().getAdminServices().getGroupAdmin();
        this.streamName = streamName;
        this.groupName = groupName;
    }

    /** {@return the group's name} */
    public String getGroupName() {
        return groupName;
    }

    /** {@return the name of the group's dead-letter stream} */
    public String getDeadLetterStreamName() {
        return DeadLetterQueue.getStreamName(streamName, groupName);
    }

    /**
     * Creates the group unless it exists.
     *
     * @param start the new group's position
     */
    public void createGroup(Start start) {
        ClusterStateStore stateStore = client.getEngine().getContext().stateStore();
        client.callOnLoop(
                () -> stateStore.refresh().thenCompose(_ -> groupAdmin.createGroup(streamName, groupName, start)));
    }

    /** {@return the group's committed progress} */
    public GroupInfo describeGroup() {
        return client.callOnLoop(() -> groupAdmin.describeGroup(streamName, groupName));
    }

    /**
     * Moves the group.
     *
     * @param start the new position
     * @return the lag at that position
     */
    public long resetGroup(Start start) {
        return client.callOnLoop(() -> groupAdmin.resetGroup(streamName, groupName, start, /* dryRun= */ false));
    }

    /**
     * Computes the result of {@link #resetGroup} without moving the group.
     *
     * @param start a position
     * @return the lag at that position
     */
    public long fetchLagFrom(Start start) {
        return client.callOnLoop(() -> groupAdmin.resetGroup(streamName, groupName, start, /* dryRun= */ true));
    }

    /** Deletes the group. */
    public void deleteGroup() {
        client.callOnLoop(() -> groupAdmin.deleteGroup(streamName, groupName));
    }

    /**
     * Makes the current dead-letter records available to the group's subscriptions.
     *
     * @return the number of records to be delivered again
     */
    public long redriveDeadLetters() {
        return runRedrive(/* dryRun= */ false);
    }

    /** {@return the number of dead-letter records that have not been redriven and processed} */
    public long countDeadLetters() {
        return runRedrive(/* dryRun= */ true);
    }

    private long runRedrive(boolean dryRun) {
        return client.callOnLoop(() -> groupAdmin.redriveDeadLetters(
                streamName, groupName, getDeadLetterStreamName(), DeadLetterQueue.REDRIVE_GROUP, dryRun));
    }
}
