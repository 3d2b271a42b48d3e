// split AXIS=SIZE...: sums 2 ** rank along each axis, outermost first.

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int Count, char **Words) {
  int Rank, Stride;
  MPI_Init(&Count, &Words);
  MPI_Comm_rank(MPI_COMM_WORLD, &Rank);
  MPI_Comm_size(MPI_COMM_WORLD, &Stride);

  char Host[64], Path[32];
  gethostname(Host, sizeof Host);
  snprintf(Path, sizeof Path, "groups.%d", Rank);
  FILE *Report = fopen(Path, "w");
  fprintf(Report, "{\"host\": \"%s\"", Host);
  for (int I = 1; I < Count; ++I) {
    const char *Axis = strtok(Words[I], "=");
    int Size = atoi(strtok(NULL, "="));
    Stride /= Size;
    int Coordinate = Rank / Stride % Size, Own = 1 << Rank, Members;
    MPI_Comm Group;
    MPI_Comm_split(MPI_COMM_WORLD, Rank - Coordinate * Stride, Coordinate,
                   &Group);
    MPI_Allreduce(&Own, &Members, 1, MPI_INT, MPI_SUM, Group);
    fprintf(Report, ", \"%s\": %d", Axis, Members);
  }
  fputs("}\n", Report);
  fclose(Report);
  return MPI_Finalize();
}
