package io.ringstream.internal.diagnostics;

import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.rpc.RedisKeys;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** The commands that the transport and the scripts use, and that a user's ACL must therefore allow. */
final class RequiredCommands {
    static final String READ_SLOT_MAP = "CLUSTER SLOTS";

    private RequiredCommands() {}

    /** Returns a sample command line for each command, on each kind of key to which it is applied. */
    static List<String> listSamples(RedisKeys keys) {
        var partition = new PartitionId("any", 0, 0);
        return Stream.of(
                        Stream.of("TIME", "INFO memory", "MULTI", "EXEC"),
                        expandTemplates(List.of(keys.getMarkerKey()), "EVALSHA s 1 %", "GET %", "SET % v"),
                        expandTemplates(List.of(keys.getNotificationsEnabledKey()), "GET %", "SET % v", "DEL %"),
                        expandTemplates(
                                List.of(
                                        keys.getStateKey(),
                                        keys.getAgentsKey(),
                                        keys.getSessionsKey(),
                                        keys.getCanaryKey(),
                                        keys.getMetaKey(partition),
                                        keys.getGroupsKey(partition)),
                                "HGET % f",
                                "HMGET % f",
                                "HGETALL %",
                                "HKEYS %",
                                "HSET % f v",
                                "HDEL % f",
                                "DEL %"),
                        expandTemplates(
                                List.of(keys.getReplicaKey(partition, 1), keys.getSizeIndexKey(partition, 1)),
                                "XADD % 1-1 f v",
                                "XLEN %",
                                "XRANGE % - +",
                                "XREVRANGE % + -",
                                "XREAD STREAMS % 0",
                                "XTRIM % MINID 0",
                                "XSETID % 1-1",
                                "UNLINK %"),
                        expandTemplates(
                                List.of(keys.getNotificationStreamKey()),
                                "XADD % 0-* f v",
                                "XREAD STREAMS % 0",
                                "DEL %"),
                        expandTemplates(List.of(keys.getStagingKey(partition, 1)), "RENAMENX % %", "XADD % 1-1 f v"))
                .flatMap(Function.identity())
                .toList();
    }

    /** Returns the samples for a shard of a Redis Cluster, on which clients also read the slot map and search for markers. */
    static List<String> listShardSamples(RedisKeys keys) {
        return Stream.concat(listSamples(keys).stream(), Stream.of(READ_SLOT_MAP, "EXISTS " + keys.getMarkerKey()))
                .toList();
    }

    /** Returns the name under which an ACL grants the sample whose first word is {@code command}. */
    static String toAclName(String command) {
        return command.equals("CLUSTER") ? "CLUSTER|SLOTS" : command;
    }

    /** Substitutes each key for the % in each template. */
    private static Stream<String> expandTemplates(List<String> keys, String... templates) {
        return keys.stream().flatMap(key -> Stream.of(templates).map(template -> template.replace("%", key)));
    }
}
