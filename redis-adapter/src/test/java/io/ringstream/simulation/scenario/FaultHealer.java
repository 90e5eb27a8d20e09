package io.ringstream.simulation.scenario;

import io.ringstream.simulation.runtime.EventScheduler;
import java.util.ArrayList;
import java.util.List;

/** Runs each action that ends a fault after its delay, or at the end of the fault phase. */
final class FaultHealer {
    private final EventScheduler scheduler;
    private final List<Runnable> healActions = new ArrayList<>();

    FaultHealer(EventScheduler scheduler) {
        this.scheduler = scheduler;
    }

    /** Runs all pending actions, including those that they add. */
    void healAll() {
        while (!healActions.isEmpty()) {
            healActions.removeFirst().run();
        }
    }

    void healAfterRandomDelay(Runnable healAction) {
        healAfter(drawDurationMillis(), healAction);
    }

    long drawDurationMillis() {
        return scheduler.drawBoolean(0.3) ? scheduler.drawLogUniform(1, 300) : scheduler.drawLogUniform(300, 7000);
    }

    void healAfter(long millis, Runnable healAction) {
        healActions.add(healAction);
        scheduler.schedule(millis, () -> {
            if (healActions.remove(healAction)) {
                healAction.run();
            }
        });
    }
}
