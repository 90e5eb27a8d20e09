package io.ringstream.testkit;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** The active faults between named endpoints. If rules of one kind overlap, the most recent one applies. */
final class LinkRules {
    private final RuleList<Boolean> cut = new RuleList<>(false);
    private final RuleList<Duration> delay = new RuleList<>(Duration.ZERO);
    private final RuleList<Double> loss = new RuleList<>(0.0);

    void setCut(Direction direction) {
        cut.set(direction, true);
    }

    void setDelay(Direction direction, Duration duration) {
        delay.set(direction, duration);
    }

    void setLoss(Direction direction, double probability) {
        loss.set(direction, probability);
    }

    void heal(Direction direction) {
        List.of(cut, delay, loss).forEach(rules -> rules.clear(direction));
    }

    Conditions getConditions(Direction direction) {
        // Traffic from an endpoint to itself does not cross the network.
        return direction.from().equals(direction.to())
                ? Conditions.HEALTHY
                : new Conditions(cut.get(direction), delay.get(direction), loss.get(direction));
    }

    /** A direction of traffic. In a rule, either name may be {@link FaultNetwork#ANYONE}. */
    record Direction(String from, String to) {
        Direction reversed() {
            return new Direction(to, from);
        }

        boolean matches(Direction other) {
            return matches(from, other.from) && matches(to, other.to);
        }

        private static boolean matches(String pattern, String name) {
            return pattern.equals(FaultNetwork.ANYONE) || pattern.equals(name);
        }
    }

    /** The faults of one direction: whether it is cut, its added latency, and its loss probability. */
    record Conditions(boolean cut, Duration delay, double loss) {
        static final Conditions HEALTHY = new Conditions(false, Duration.ZERO, 0);
        static final Conditions CUT = new Conditions(true, Duration.ZERO, 0);

        /** The minimum TCP retransmission timeout of Linux, which doubles with each consecutive loss. */
        private static final Duration INITIAL_RETRANSMISSION_TIMEOUT = Duration.ofMillis(200);

        private static final int MAX_RETRANSMISSIONS = 6;

        Duration sampleLatency(Random random) {
            Duration latency = delay;
            for (int lossCount = 0;
                    loss > 0 && lossCount < MAX_RETRANSMISSIONS && random.nextDouble() < loss;
                    lossCount++) {
                latency = latency.plus(INITIAL_RETRANSMISSION_TIMEOUT.multipliedBy(1L << lossCount));
            }
            return latency;
        }
    }

    private record Rule<T>(Direction direction, T value) {}

    private static final class RuleList<T> {
        private final List<Rule<T>> rulesNewestFirst = new ArrayList<>();
        private final T defaultValue;

        RuleList(T defaultValue) {
            this.defaultValue = defaultValue;
        }

        void set(Direction direction, T value) {
            rulesNewestFirst.removeIf(rule -> direction.matches(rule.direction()));
            rulesNewestFirst.addFirst(new Rule<>(direction, value));
        }

        void clear(Direction direction) {
            set(direction, defaultValue);
        }

        T get(Direction direction) {
            return rulesNewestFirst.stream()
                    .filter(rule -> rule.direction().matches(direction))
                    .findFirst()
                    .map(Rule::value)
                    .orElse(defaultValue);
        }
    }
}
