import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** Uses a server through the Flight SQL driver, and prints what it sees. Arguments: host:port, user, password. */
public class Walk {
  static void print(ResultSet rows, int columns) throws SQLException {
    while (rows.next()) {
      for (int i = 1; i <= columns; i++) System.out.print(rows.getString(i) + "|");
      System.out.println();
    }
    rows.close();
  }

  public static void main(String[] arguments) throws SQLException {
    String url = "jdbc:arrow-flight-sql://" + arguments[0] + "?useEncryption=false";
    try (Connection connection = DriverManager.getConnection(url, arguments[1], arguments[2]);
        Statement statement = connection.createStatement()) {
      DatabaseMetaData catalog = connection.getMetaData();
      System.out.println(catalog.getDatabaseProductName());
      statement.execute("CREATE TABLE casts (id INT PRIMARY KEY, name TEXT, temp DOUBLE)");
      try (PreparedStatement insert = connection.prepareStatement("INSERT INTO casts VALUES (?, ?, ?)")) {
        for (int id = 1; id <= 3; id++) {
          insert.setInt(1, id);
          insert.setString(2, "it's " + id);
          insert.setDouble(3, id);
          insert.addBatch();
        }
        System.out.println("inserted " + java.util.Arrays.toString(insert.executeBatch()));
      }
      System.out.println("updated " + statement.executeUpdate("UPDATE casts SET temp = temp + 1 WHERE id > 1"));
      try (PreparedStatement select = connection.prepareStatement("FROM casts WHERE temp > ? ORDER BY id")) {
        select.setDouble(1, 1.5);
        print(select.executeQuery(), 3);
      }
      try (PreparedStatement untyped = connection.prepareStatement("SELECT ?")) {
        untyped.setString(1, "x");
        print(untyped.executeQuery(), 1);
      }
      print(catalog.getTables(null, "public", "%", null), 4);
      try (ResultSet columns = catalog.getColumns(null, null, "casts", null)) {
        while (columns.next()) System.out.print(columns.getString("COLUMN_NAME") + "|");
        System.out.println();
      }
      print(catalog.getPrimaryKeys(null, null, "casts"), 4);
      try {
        statement.executeQuery("SELECT nope FROM casts");
      } catch (SQLException error) {
        System.out.println("failed: " + error.getMessage().contains("nope"));
      }
    }
  }
}
