package io.ringstream.benchmarks.comparison;

/** The compared systems. A slower one has a lower {@code bulkRecordCount}, so that all trials take a similar time. */
enum SystemUnderTest {
    RINGSTREAM("Ringstream", 2, 4_000_000),
    JEDIS("Jedis", 1, 1_200_000),
    LETTUCE("Lettuce", 1, 500_000),
    SPRING("Spring Data Redis", 1, 250_000),
    KAFKA("Kafka", 2, 4_000_000);

    final String title;
    final int replicationFactor;
    final int bulkRecordCount;

    SystemUnderTest(String title, int replicationFactor, int bulkRecordCount) {
        this.title = title;
        this.replicationFactor = replicationFactor;
        this.bulkRecordCount = bulkRecordCount;
    }
}
