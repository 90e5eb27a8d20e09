package io.ringstream.ring;

import static java.util.stream.Collectors.groupingBy;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.DoubleUnaryOperator;

/**
 * Checks the guarantees of a partition table. It computes quotas by bisection, independently of the production code.
 */
final class PlacementInvariants {
    private final List<Node> nodes;
    private final int partitionCount;
    private final int chainLength;
    private final Collection<List<Node>> zones;
    private final Map<Node, Double> replicaQuotas = new HashMap<>();

    PlacementInvariants(List<Node> nodes, int partitionCount, int replicationFactor) {
        this.nodes = nodes;
        this.partitionCount = partitionCount;
        chainLength = Math.min(replicationFactor, nodes.size());
        zones = nodes.stream()
                .collect(groupingBy(PlacementInvariants::getEffectiveZone))
                .values();
        double rate = solveByBisection(
                x -> zones.stream()
                        .mapToDouble(zone -> computeZoneLoad(zone, x))
                        .sum(),
                chainLength);
        for (List<Node> zone : zones) {
            double zoneRate = solveByBisection(x -> computeLoad(zone, x), computeZoneLoad(zone, rate));
            zone.forEach(node -> replicaQuotas.put(node, partitionCount * computeLoad(List.of(node), zoneRate)));
        }
    }

    /**
     * Returns the replicas per partition on {@code nodes} at {@code rate} per unit of weight, with at most 1 per node.
     */
    private static double computeLoad(List<Node> nodes, double rate) {
        double load = 0;
        for (Node node : nodes) {
            load += Math.min(1, rate * node.weight());
        }
        return load;
    }

    /**
     * A zone holds at most one replica of a partition if there are {@code chainLength} zones or more, and else at least
     * one.
     */
    private double computeZoneLoad(List<Node> zone, double rate) {
        return zones.size() >= chainLength
                ? Math.min(1, computeLoad(zone, rate))
                : Math.max(1, computeLoad(zone, rate));
    }

    private static double solveByBisection(DoubleUnaryOperator increasingFunction, double target) {
        double low = 0;
        double high = 1;
        for (int i = 0; i < 60; i++) {
            double middle = (low + high) / 2;
            if (increasingFunction.applyAsDouble(middle) < target - 1e-13) {
                low = middle;
            } else {
                high = middle;
            }
        }
        return high;
    }

    private static String getEffectiveZone(Node node) {
        return node.zone().isEmpty() ? "only " + node.id() : node.zone();
    }

    /** Returns a description of the first violated invariant, or empty if there is none. */
    Optional<String> findViolation(List<List<Node>> chains) {
        Map<Node, Integer> headCounts = new HashMap<>();
        chains.forEach(chain -> headCounts.merge(chain.get(0), 1, Integer::sum));
        double totalWeight = nodes.stream().mapToInt(Node::weight).sum();
        return findReplicaViolation(chains)
                .or(() -> nodes.stream()
                        .filter(node -> !isRoundedQuota(
                                partitionCount * node.weight() / totalWeight, headCounts.getOrDefault(node, 0)))
                        .map(node -> node + " has " + headCounts.get(node) + " heads")
                        .findFirst());
    }

    Optional<String> findReplicaViolation(List<List<Node>> chains) {
        Map<Node, Integer> replicaCounts = new HashMap<>();
        for (List<Node> chain : chains) {
            if (chain.size() != chainLength || chain.stream().distinct().count() != chainLength) {
                return Optional.of("not " + chainLength + " distinct nodes: " + chain);
            }
            if (chain.stream()
                            .map(PlacementInvariants::getEffectiveZone)
                            .distinct()
                            .count()
                    != Math.min(chainLength, zones.size())) {
                return Optional.of("too few zones: " + chain);
            }
            chain.forEach(node -> replicaCounts.merge(node, 1, Integer::sum));
        }
        return nodes.stream()
                .filter(node -> !isRoundedQuota(replicaQuotas.get(node), replicaCounts.getOrDefault(node, 0)))
                .map(node -> node + " has " + replicaCounts.get(node) + " replicas for a quota of "
                        + replicaQuotas.get(node))
                .findFirst();
    }

    private static boolean isRoundedQuota(double quota, int count) {
        return Math.abs(count - quota) < 1 - 1e-7;
    }
}
