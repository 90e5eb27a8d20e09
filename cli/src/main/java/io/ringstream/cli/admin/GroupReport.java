package io.ringstream.cli.admin;

import static java.util.Objects.requireNonNullElse;

import io.ringstream.GroupInfo;
import io.ringstream.Stall;
import io.ringstream.cli.console.JsonObject;
import io.ringstream.cli.console.Table;
import io.ringstream.cli.console.Units;
import java.io.PrintWriter;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The output of {@code groups describe}. The tables aggregate partitions by lease owner; the JSON lists each one. */
record GroupReport(GroupInfo group, long deadLetterCount, String deadLetterStream) {
    JsonObject toJson() {
        return new JsonObject()
                .put("stream", group.stream())
                .put("name", group.name())
                .put("lag", group.lag())
                .put("oldestAgeMillis", group.oldestAge().toMillis())
                .put("holders", countOwners())
                .put("stalls", group.stalls().stream().map(GroupReport::toJson).toList())
                .put("deadLetters", deadLetterCount)
                .put("deadLetterStream", deadLetterStream)
                .put(
                        "partitions",
                        group.partitions().stream().map(GroupReport::toJson).toList());
    }

    void print(PrintWriter out) {
        new Table("stream", "group", "lag", "oldest")
                .alignRight(2, 3)
                .addRow(
                        group.stream(),
                        group.name(),
                        group.lag(),
                        group.lag() == 0 ? "-" : Units.formatDuration(group.oldestAge()))
                .print(out);
        out.println();
        buildOwnerTable().print(out);
        if (!group.stalls().isEmpty()) {
            Table stallTable = new Table("stalled record", "attempts", "cause").alignRight(1);
            group.stalls().forEach(stall -> stallTable.addRow(stall.record(), stall.attempts(), stall.cause()));
            out.println();
            stallTable.print(out);
        }
        if (deadLetterCount > 0) {
            out.println("\n" + Units.formatCount(deadLetterCount, "dead-letter record") + " in stream '"
                    + Table.sanitize(deadLetterStream) + "'");
        }
    }

    private Table buildOwnerTable() {
        Map<String, List<GroupInfo.Partition>> partitionsByOwner = group.partitions().stream()
                .collect(Collectors.groupingBy(
                        partition -> requireNonNullElse(partition.holder(), "(none)"),
                        TreeMap::new,
                        Collectors.toList()));
        Table table = new Table("holder", "partitions", "lag", "pending").alignRight(1, 2, 3);
        partitionsByOwner.forEach((owner, partitions) -> table.addRow(
                owner,
                partitions.size(),
                partitions.stream().mapToLong(GroupInfo.Partition::lag).sum(),
                partitions.stream()
                        .mapToLong(partition -> partition.pending().size())
                        .sum()));
        return table;
    }

    private long countOwners() {
        return group.partitions().stream()
                .map(GroupInfo.Partition::holder)
                .filter(Objects::nonNull)
                .distinct()
                .count();
    }

    private static JsonObject toJson(GroupInfo.Partition partition) {
        return new JsonObject()
                .put("index", partition.index())
                .put("lag", partition.lag())
                .put("holder", partition.holder())
                .put("pending", partition.pending())
                .put("crashes", partition.crashes());
    }

    private static JsonObject toJson(Stall stall) {
        return new JsonObject()
                .put("id", stall.record().toString())
                .put("attempts", stall.attempts())
                .put("cause", stall.cause());
    }
}
