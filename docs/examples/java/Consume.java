import io.cloudevents.CloudEvent;
import io.cloudevents.kafka.CloudEventDeserializer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;

/** Usage: Consume BROKERS GROUP TOPIC... */
public class Consume {
  static volatile boolean running = true;

  public static void main(String[] args) {
    Map<String, Object> config = Map.of(
        "bootstrap.servers", args[0], "group.id", args[1], "group.protocol", "consumer",
        "auto.offset.reset", "earliest", "enable.auto.commit", false);
    Thread main = Thread.currentThread();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> { // Leave the group on the way out.
      running = false;
      try { main.join(10_000); } catch (InterruptedException ignored) { }
    }));
    try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new CloudEventDeserializer())) {
      consumer.subscribe(List.of(args).subList(2, args.length));
      while (running) {
        for (var record : consumer.poll(Duration.ofSeconds(1))) {
          CloudEvent event = record.value();
          System.out.println(String.join(" ", event.getId(), event.getType(), "" + event.getExtension("timesource")));
        }
        consumer.commitSync(); // Only after the work is done.
      }
    }
  }
}
