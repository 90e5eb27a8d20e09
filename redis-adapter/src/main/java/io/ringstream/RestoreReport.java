package io.ringstream;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The result or the plan of a restore. Besides what it lists, backups lack whatever was published or committed after they were
 * taken, so every restored partition has a {@linkplain RecordStream#listLosses() loss notice} with its last position.
 *
 * @param clusterId the restored cluster's id; null in a plan
 * @param sourceClusterId the id of the cluster that the backups were taken from
 * @param resumed whether an interrupted restore is completed; {@code nodes} then has only the servers that it had not restored
 * @param nodes the servers that become nodes
 * @param missingNodes the original addresses of the nodes whose backup no server has
 * @param recordCount the number of records in all streams; if {@code resumed}, without those published since the interruption
 * @param losses one message for each partition that lacks records which are known to have existed, or whose nodes' backups are all
 *     missing
 * @param warnings other facts to check, such as the groups whose positions are moved back to the restored end
 * @see Ringstream.Builder#restore()
 */
public record RestoreReport(
        @Nullable String clusterId,
        String sourceClusterId,
        boolean resumed,
        List<Node> nodes,
        List<String> missingNodes,
        long recordCount,
        List<String> losses,
        List<String> warnings) {
    /**
     * A node of the restored cluster.
     *
     * @param address its address
     * @param originalAddress the address of the node whose backup it has; null if the server is empty, or if the backup was taken
     *     while its server was not a node
     */
    public record Node(String address, @Nullable String originalAddress) {}
}
