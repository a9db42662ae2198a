import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.json.JsonConverter;

/** Passes the records in a file, one to a line, through Kafka Connect's converter, with schemas and without. */
public class Convert {
  public static void main(String[] args) throws Exception {
    for (boolean schemas : new boolean[] {true, false}) {
      try (var converter = new JsonConverter()) {
        converter.configure(Map.of("schemas.enable", schemas), false);
        for (String record : Files.readAllLines(Path.of(args[0]))) {
          var event = (Map<?, ?>) converter.toConnectData("topic", record.getBytes("UTF-8")).value();
          System.out.println(event.get("id") + " " + event.get("type") + " " + event.get("timesource"));
        }
      } catch (DataException refusal) {
        System.out.println(refusal.getMessage());
      }
    }
  }
}
