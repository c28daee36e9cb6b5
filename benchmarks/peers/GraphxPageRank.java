import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.graphx.Graph;
import org.apache.spark.graphx.GraphLoader;
import org.apache.spark.storage.StorageLevel;
import scala.Tuple2;

/** Ten iterations of GraphX's staticPageRank on an edge list, sorted by rank. Arguments: INPUT OUTPUT. */
public class GraphxPageRank {
  public static void main(String[] args) {
    try (JavaSparkContext spark = new JavaSparkContext(new SparkConf().setAppName("GraphX PageRank"))) {
      StorageLevel memory = StorageLevel.MEMORY_ONLY();
      Graph<Object, Object> graph =
          GraphLoader.edgeListFile(spark.sc(), args[0], false, spark.defaultParallelism(), memory, memory);
      graph.ops().staticPageRank(10, 0.15).vertices().toJavaRDD()
          .mapToPair(page -> new Tuple2<>((Double) page._2(), (Long) page._1()))
          .sortByKey(false)
          .map(page -> page._2() + "\t" + page._1())
          .saveAsTextFile(args[1]);
    }
  }
}
